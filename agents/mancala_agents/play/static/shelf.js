// Keeps games in the browser: this tab's for a reload, and a shelf of earlier ones for all tabs.

import { note } from "./messages.js";
import { fingerprint } from "./settings.js";

const KEY = "mancala-games-v1";
const MOST_GAMES = 50;
let onShelf = null; // The shelf's copy of this tab's game, which the next move replaces.

const identity = (saved) => JSON.stringify(saved.record);

function read(storage) {
  try {
    return JSON.parse(window[storage].getItem(KEY));
  } catch {
    return null; // Storage is switched off. `keep` says so.
  }
}

export const shelvedGames = () => read("localStorage") ?? [];
export const earlierGames = () => shelvedGames().filter((each) => identity(each) !== onShelf);

/** A game not yet begun gives way to the settings of a server that was started differently. */
export function tabsGame() {
  const saved = read("sessionStorage");
  return saved?.record.moves.length || saved?.server === fingerprint() ? saved : null;
}

/** Leave the shelf's copy as it is, whatever this tab does next. */
export function release() {
  onShelf = null;
}

export function keep(game) {
  const saved = { ...game.saved(), time: Date.now() };
  const games = earlierGames().filter((each) => identity(each) !== identity(saved));
  if (game.moves.length) games.unshift(saved);
  onShelf = identity(saved);
  try {
    sessionStorage.setItem(KEY, JSON.stringify({ ...saved, server: fingerprint() }));
    localStorage.setItem(KEY, JSON.stringify(games.slice(0, MOST_GAMES)));
  } catch {
    note("This browser will not store the game, so a reload would lose it. Use “Save this game”.");
  }
}
