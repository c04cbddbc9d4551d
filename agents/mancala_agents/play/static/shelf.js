// Keeps games in the browser: this tab's for a reload, and a shelf of earlier ones for all tabs.

import { AND, HUMAN } from "./game.js";
import { note } from "./messages.js";
import { fingerprint } from "./settings.js";

const KEY = "mancala-games-v1";
// Each sort has its own room, so that watching agents never pushes out a person's game.
const MOST_PLAYED = 1000;
const MOST_WATCHED = 50;

/** Copies stored by 0.1 have no id, and no two of them have the same record. */
export const idOf = (saved) => saved.id ?? JSON.stringify(saved.record);
const isPlayed = (saved) => saved.by.some((name) => name.split(AND).includes(HUMAN));

function read(storage) {
  try {
    return JSON.parse(window[storage].getItem(KEY));
  } catch {
    return null; // Storage is switched off. `keep` says so.
  }
}

let onChange = () => {};

/** `listener` hears of each change to the shelf, by this tab or by another. */
export function watch(listener) {
  onChange = listener;
  addEventListener("storage", listener);
}

/** All on the shelf but the copy of `game`. */
export function earlierGames(game) {
  return (read("localStorage") ?? []).filter((each) => idOf(each) !== game?.id);
}

/** A game not yet begun gives way to the settings of a server that was started differently. */
export function tabsGame() {
  const saved = read("sessionStorage");
  return saved?.record.moves.length || saved?.server === fingerprint() ? saved : null;
}

/** A changed copy gets a new id, so that two tabs which go on from one game keep a game each. */
export function keep(game) {
  const copy = read("localStorage")?.find((each) => idOf(each) === game.id);
  const games = earlierGames(game);
  if (JSON.stringify(copy?.record) !== JSON.stringify(game.record())) game.id = crypto.randomUUID();
  const saved = { ...game.saved(), time: Date.now() };
  if (game.moves.length && !game.isFromFile) games.unshift(saved);
  const played = games.filter(isPlayed);
  const watched = games.filter((each) => !isPlayed(each));
  const dropped = new Set([...played.slice(MOST_PLAYED), ...watched.slice(MOST_WATCHED)]);
  try {
    sessionStorage.setItem(KEY, JSON.stringify({ ...saved, server: fingerprint() }));
    localStorage.setItem(KEY, JSON.stringify(games.filter((each) => !dropped.has(each))));
  } catch {
    return note("This browser will not store the game, so you could lose it. Use “Save this game”.");
  }
  onChange();
  if (played.length > MOST_PLAYED) {
    note(`“Earlier games” holds ${MOST_PLAYED} of your games, so the oldest has been dropped.`);
  }
}
