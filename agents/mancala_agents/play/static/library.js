// The list of earlier games, and saving games as files.

import { resumeGame } from "./arrivals.js";
import { byId, download, makeButton } from "./dom.js";
import { showLines } from "./lists.js";
import { describeRecord } from "./records.js";
import { goToBoard } from "./scrolling.js";
import { ask } from "./server.js";
import { allGames, idOf } from "./shelf.js";

const dates = new Intl.DateTimeFormat([], { dateStyle: "short", timeStyle: "short" });

const asLine = (record) => `${JSON.stringify(record)}\n`;

export function saveGame(game) {
  download("game.jsonl", asLine(game.record()));
}

export async function saveAsOgn(game) {
  const { text } = await ask("write_ogn", { record: game.record() });
  download("game.ogn", text);
}

/** The oldest comes first, as in a file that `--record` wrote. */
export function saveAllGames() {
  const lines = allGames().map((saved) => asLine(saved.record));
  download("games.jsonl", lines.reverse().join(""));
}

/** All the games on the shelf, but for the one on the table. */
export function listEarlierGames(gameOnTable) {
  const shelved = byId("earlier").open ? allGames() : [];
  const games = shelved.filter((saved) => idOf(saved) !== gameOnTable?.id);
  showLines(byId("shelf"), games.map(idOf), (index) => {
    const saved = games[index];
    const label = `${dates.format(saved.time)}: ${describeRecord(saved.record)}`;
    return makeButton({ onclick: () => openEarlierGame(saved) }, label);
  });
  byId("no-games").hidden = games.length > 0;
  byId("download-all").disabled = shelved.length === 0;
}

/** It opens paused, so that looking at a game never adds a move to it. */
function openEarlierGame(listed) {
  const latest = allGames().find((saved) => idOf(saved) === idOf(listed)) ?? listed;
  goToBoard();
  resumeGame({ ...latest, paused: true });
}
