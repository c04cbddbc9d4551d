// Choosing another game to look at: from a file of records, or from the shelf.

import { byId, capitalised, counted, make, showLines } from "./dom.js";
import { scan } from "./records.js";
import { ask } from "./server.js";
import { describeRules, labelOf } from "./settings.js";
import { earlierGames, idOf } from "./shelf.js";

const MOST_LISTED = 1000;

function describe({ players, moves, result, rules }) {
  if (!Array.isArray(moves) || !result.scores.every(Number.isInteger)) return "damaged";
  const score = result.forfeits ? "forfeited" : result.scores.join("–");
  const names = players.map(labelOf).join(" v ");
  const outcome = result.finished ? score : "unfinished";
  return `${names}, ${outcome}, ${counted(moves.length, "move")} · ${describeRules(rules)}`;
}

function describeLine(text) {
  try {
    return describe(JSON.parse(text));
  } catch {
    return "damaged"; // Opening it says how.
  }
}

async function gamesInRecord(file) {
  const { texts, count, damage } = await scan(file, (at) => at <= MOST_LISTED);
  const read = async (chosen) =>
    JSON.parse(texts[chosen - 1] ?? (await scan(file, (at) => at === chosen)).texts[0]);
  return { labels: texts.map(describeLine), count, damage, read };
}

/** Only the server knows the rules, so it reads each game when that is chosen. */
async function gamesInOgn(file) {
  const text = await file.text();
  const { labels, count } = await ask("read_ogn", { text, name: file.name });
  const read = async (number) => (await ask("read_ogn", { text, name: file.name, number })).record;
  return { labels, count, read };
}

export async function saveAsOgn(game) {
  const { text } = await ask("write_ogn", { record: game.record() });
  const href = `data:application/octet-stream,${encodeURIComponent(text)}`;
  make("a", { href, download: "game.ogn" }).click();
}

/** Opens the first game. A number box reaches any other, and a list names the first ones. */
export async function listRecords(file, onOpen) {
  const gamesIn = /\.ogn$/i.test(file.name) ? gamesInOgn : gamesInRecord;
  const { labels, count, damage, read } = await gamesIn(file);
  if (!count) throw new Error(`${damage ?? `${file.name} holds no games`}.`);
  const [number, list] = [byId("file-number"), byId("file-games")];
  const options = labels.map((label, at) => new Option(`${at + 1}. ${label}`, at + 1));
  list.replaceChildren(...options);
  Object.assign(number, { value: 1, max: count });
  byId("file-name").textContent = `of ${count} in ${file.name}`;
  byId("file-damage").textContent = damage ? `${capitalised(damage)}, and is left out.` : "";
  byId("file").hidden = count < 2 && !damage;
  const open = (chosen) => {
    if (!Number.isInteger(chosen) || chosen < 1 || chosen > count) return number.reportValidity();
    number.value = list.value = chosen;
    onOpen(() => read(chosen));
  };
  number.onchange = list.onchange = ({ target }) => open(Number(target.value));
  open(1);
}

export function listEarlierGames(game, onOpen) {
  const games = byId("earlier").open ? earlierGames(game) : [];
  const keys = games.map((saved) => `${idOf(saved)} ${saved.time}`);
  showLines(byId("shelf"), keys, (at) => {
    const saved = games[at];
    const when = new Date(saved.time).toLocaleString([], { dateStyle: "short", timeStyle: "short" });
    const properties = { type: "button", onclick: () => onOpen(saved) };
    return make("button", properties, `${when}: ${describe(saved.record)}`);
  });
  byId("no-games").hidden = games.length > 0;
}
