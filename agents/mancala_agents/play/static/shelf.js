// Keeps games in the browser: this tab's for a reload, and a shelf of earlier ones for all tabs.
//
// Nothing is ever dropped from the shelf. A copy is replaced only by one that has all its moves.

import { note } from "./messages.js";
import { fingerprint } from "./setup.js";
import { load, store } from "./storage.js";

const KEY = "mancala-games-v1";
const NO_ROOM =
  "This browser's storage is full or switched off, so your latest games last only as long as " +
  "this page. Use “Save all games”, under “Earlier games”.";

let unstored = []; // The games that the browser would not take.
let lastShelved = null; // The `summary` of the game that this tab shelved last.
let onChange = () => {};

/** Copies stored by 0.1 have no id, and no two of them have the same record. */
export const idOf = (saved) => saved.id ?? JSON.stringify(saved.record);

/** The latest comes first. */
export function allGames() {
  return [...unstored, ...(load("localStorage", KEY) ?? [])];
}

/** `listener` hears of each change to the shelf, by this tab or by another. */
export function watch(listener) {
  onChange = listener;
  addEventListener("storage", listener);
}

/** The game that this tab had before a reload, or null. */
export function gameOfThisTab() {
  const saved = load("sessionStorage", KEY);
  if (!saved) return null;
  // A game not yet begun gives way to the settings of a server that was started differently.
  const isWorthKeeping = saved.record.moves.length > 0 || saved.isFromFile;
  return isWorthKeeping || saved.server === fingerprint() ? saved : null;
}

export function keep(game) {
  const belongsOnShelf = game.allMoves.length > 0 && !game.isFromFile;
  if (belongsOnShelf && summary(game) !== lastShelved) {
    shelve(game);
    lastShelved = summary(game);
  }
  store("sessionStorage", KEY, { ...game.savedForTab(), server: fingerprint() });
}

/** All but the position on show. Rewriting a large shelf at each step would make stepping slow. */
function summary(game) {
  return JSON.stringify({ ...game.saved(), at: null });
}

function shelve(game) {
  const games = allGames();
  const copy = games.find((saved) => idOf(saved) === game.id);
  const replaced = copy && hasAllMovesOf(game, copy) ? copy : null;
  const isUnchanged = replaced?.time === game.time;
  if (isUnchanged) {
    write(games, games.indexOf(replaced), game.saved(), replaced);
  } else {
    game.id = crypto.randomUUID(); // So two tabs that go on from one game keep a game each.
    write(games, 0, game.saved(), replaced);
  }
}

function hasAllMovesOf(game, saved) {
  return saved.record.moves.every((action, index) => action === game.allMoves[index]?.action);
}

/** Note that the server has recorded the game that ended at this time. */
export function markRecorded(time, record) {
  const games = allGames();
  const index = games.findIndex((saved) => saved.owesRecord && saved.time === time);
  if (index < 0) return;
  write(games, index, { ...games[index], owesRecord: false, recorded: record }, games[index]);
}

/** Store `games` with `saved` at `index`, and without the copy that it has `replaced`, if any. */
function write(games, index, saved, replaced) {
  const others = games.filter((each) => each !== replaced);
  if (store("localStorage", KEY, others.toSpliced(index, 0, saved))) {
    unstored = [];
  } else if (JSON.stringify(saved.record) !== JSON.stringify(replaced?.record)) {
    unstored = [saved, ...unstored.filter((each) => each !== replaced)];
    note(NO_ROOM);
  }
  onChange();
}

addEventListener("beforeunload", (event) => {
  if (unstored.length > 0) event.preventDefault(); // The browser then asks before it leaves.
});
