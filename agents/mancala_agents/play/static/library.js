// Choosing another game to look at: from a file of records, or from the shelf.

import { byId, counted, make } from "./dom.js";
import { labelOf } from "./settings.js";
import { earlierGames } from "./shelf.js";

const MOST_MEGABYTES = 64;
const MOST_LISTED = 1000;

function describe({ players, moves, result, rules }) {
  const outcome = result.finished ? result.scores.join("–") : "unfinished";
  return `${players.map(labelOf).join(" v ")}, ${outcome}, ${counted(moves.length, "move")}, ${rules}`;
}

/** Each record of the file, with its description. */
export async function readRecords(file) {
  if (file.size > MOST_MEGABYTES << 20) throw new Error(`it is larger than ${MOST_MEGABYTES} MB.`);
  const games = (await file.text()).split("\n").flatMap((line, index) => {
    if (!line.trim()) return [];
    try {
      const record = JSON.parse(line);
      return [{ record, text: describe(record) }];
    } catch {
      throw new Error(`line ${index + 1} of ${file.name} is not a game record.`);
    }
  });
  if (!games.length) throw new Error(`${file.name} holds no games.`);
  return games;
}

/** A number box reaches any game of a large file, and a list names the first ones. */
export function listRecords(name, games, onOpen) {
  const [number, list] = [byId("file-number"), byId("file-games")];
  const listed = games.slice(0, MOST_LISTED);
  list.replaceChildren(...listed.map(({ text }, at) => new Option(`${at + 1}. ${text}`, at + 1)));
  Object.assign(number, { value: 1, max: games.length });
  byId("file-name").textContent = `of ${games.length} in ${name}`;
  byId("file").hidden = games.length < 2;
  number.onchange = list.onchange = ({ target }) => {
    const chosen = games[target.value - 1];
    if (!chosen) return;
    number.value = list.value = target.value;
    onOpen(chosen.record);
  };
}

export function listEarlierGames(onOpen) {
  const items = earlierGames().map((saved) => {
    const when = new Date(saved.time).toLocaleString([], { dateStyle: "short", timeStyle: "short" });
    const properties = { type: "button", onclick: () => onOpen(saved) };
    return make("li", {}, make("button", properties, `${when}: ${describe(saved.record)}`));
  });
  byId("shelf").replaceChildren(...items);
  byId("no-games").hidden = items.length > 0;
}
