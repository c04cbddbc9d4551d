// The file of games that is open: its list below, and "Game 11 of 60" beside the board.

import { viewGame } from "./arrivals.js";
import { byId, make, makeButton } from "./dom.js";
import { keepCopy, loadCopy } from "./file-copies.js";
import { markLine, showLines } from "./lists.js";
import { note } from "./messages.js";
import { gamesIn } from "./records.js";
import { goToBoard } from "./scrolling.js";
import { load, store } from "./storage.js";
import * as table from "./table.js";
import { capitalised } from "./words.js";

const KEY = "mancala-file-v1";

// What `gamesIn` gives, with the file's `id` and `name`, and the `number` of the game that was
// asked for last. That game may not be on show: it may be damaged, or another may have begun.
let file = null;

/** Show the first game of a file that the person chose. */
export async function openFile(chosen) {
  const games = await gamesIn(chosen);
  if (games.count === 0) throw new Error(`${games.damage ?? `${chosen.name} holds no games`}.`);
  const id = Date.now();
  await keepCopy(id, chosen);
  list({ ...games, id, name: chosen.name, number: 1 });
  goToBoard();
  openGame(1);
}

/** After a reload, list the file that this tab had open. */
export async function restoreFile() {
  const kept = load("sessionStorage", KEY);
  if (!kept) return;
  const copy = await loadCopy(kept.id);
  if (!copy) {
    note(`This browser has no copy of ${kept.name}. Open it again to go on from game ${kept.number}.`);
    closeFile();
    return;
  }
  const games = await gamesIn(copy);
  const hasOpenedAnother = file !== null;
  if (!hasOpenedAnother) list({ ...games, ...kept });
}

export function closeFile() {
  file = null;
  store("sessionStorage", KEY, null);
  showPlaceInFile();
}

function list(opened) {
  file = opened;
  const keys = file.labels.map((_, index) => `${file.id} ${index}`);
  showLines(byId("file-games"), keys, (index) => {
    const onclick = () => {
      goToBoard();
      openGame(index + 1);
    };
    return makeButton({ onclick }, make("b", {}, index + 1), make("span", {}, file.labels[index]));
  });
  byId("file-number").max = file.count;
  byId("file-name").textContent = `of ${file.count} in ${file.name}`;
  byId("file-bar").title = file.name;
  byId("file-damage").textContent = file.damage
    ? `${capitalised(file.damage)}, and is left out.`
    : "";
  showPlaceInFile();
}

export function openGame(number) {
  const { id, name, read } = file;
  file.number = number;
  store("sessionStorage", KEY, { id, name, number });
  showSteps();
  viewGame(() => read(number), { fileId: id, number });
}

/** Open the game that is `step` after the last one asked for. */
export function stepGame(step) {
  openGame(file.number + step);
}

/** Say which of the file's games is on show. If none is, offer the way back to the file. */
export function showPlaceInFile() {
  byId("file").hidden = !file;
  byId("file-bar").hidden = !file || file.count < 2;
  showSteps();
  if (!file) return;
  const place = table.game?.placeInFile;
  const isOnShow = place?.fileId === file.id;
  const number = isOnShow ? place.number : file.number;
  byId("file-place").hidden = !isOnShow;
  byId("file-place").textContent = `Game ${number} of ${file.count}`;
  byId("file-return").hidden = isOnShow;
  byId("file-return").textContent = `Back to game ${number}`;
  byId("file-number").placeholder = number;
  markLine(byId("file-games"), isOnShow ? number - 1 : -1);
}

function showSteps() {
  byId("previous-game").disabled = !file || file.number === 1;
  byId("next-game").disabled = !file || file.number === file.count;
}
