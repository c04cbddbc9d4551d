// The keyboard.

import { byId } from "./dom.js";
import { tell } from "./messages.js";
import { goToBoard, revealBoard } from "./scrolling.js";
import { board, game, pick } from "./table.js";

// The control that each key clicks.
const SHORTCUTS = {
  u: "undo",
  y: "redo",
  a: "analysis",
  m: "ask-review",
  n: "new",
  p: "show-settings",
  r: "show-rules",
  s: "skip",
  ",": "back",
  ".": "forward",
  "[": "previous-game",
  "]": "next-game",
};
const STEPS_ANYWHERE = { ArrowRight: 1, ArrowLeft: -1 };
const STEPS_ON_THE_BOARD = { ...STEPS_ANYWHERE, ArrowDown: 1, ArrowUp: -1 };
const MODIFIERS = ["Shift", "Control", "Alt", "AltGraph", "Meta"];
const MS_FOR_A_SECOND_DIGIT = 1500;

let firstDigit = null; // Of a bin's number, while a second one may still come.
let secondDigitTimer;

export function onKey(event) {
  const { key = "", target } = event;
  if (!game || byId("rules").open || MODIFIERS.includes(key) || isBrowserShortcut(event)) return;
  if (target.closest("form")) {
    // A form keeps its keys: in a menu, for one, letters choose an entry.
    if (key === "Escape") goToBoard();
    return;
  }
  const action = actionFor(event, takeFirstDigit());
  if (!action) return;
  event.preventDefault();
  revealBoard(); // Nothing may happen out of sight.
  action();
}

/** Many keyboards need AltGr or Option for a bracket. */
function isBrowserShortcut(event) {
  if (event.getModifierState("AltGraph")) return false;
  if (event.ctrlKey || event.metaKey) return true;
  return event.altKey && !["[", "]"].includes(event.key);
}

/** What a key does, or null if it is not one of ours. `begun` is a digit typed just before it. */
function actionFor({ key, target, repeat }, begun) {
  if (/^\d$/.test(key)) return repeat ? null : () => typeDigit(Number(key), begun);
  if (key === "Enter" && begun !== null) return () => pickBin(begun);
  if (key === "Escape") return goToBoard;
  const control = SHORTCUTS[key.toLowerCase()];
  if (control) return () => byId(control).click();
  const steps = byId("board").contains(target) ? STEPS_ON_THE_BOARD : STEPS_ANYWHERE;
  if (key in steps) return () => board.moveFocus(steps[key]);
  return null;
}

/** Stop waiting for a second digit, and give the first if there was one. */
export function takeFirstDigit() {
  const digit = firstDigit;
  firstDigit = null;
  clearTimeout(secondDigitTimer);
  if (digit !== null) tell("");
  return digit;
}

/** A digit that makes no bin with the one before it stands by itself, so none is ever swallowed. */
function typeDigit(digit, begun) {
  const lastBin = 2 * game.rules.pits;
  if (begun !== null && 10 * begun + digit <= lastBin) pickBin(10 * begun + digit);
  else if (beginsALongerBin(digit)) waitForSecondDigit(digit);
  else if (digit >= 1 && digit <= lastBin) pickBin(digit);
  else tell(`There is no bin ${digit}.`);
}

/** Only the typist's own bins count, so on the usual board A never has to wait. */
function beginsALongerBin(digit) {
  const seat = game.loneHumanSeat ?? game.state.player;
  const bins = Array.from({ length: game.rules.pits }, (_, action) => game.bin(seat, action));
  return bins.some((bin) => bin >= 10 && Math.floor(bin / 10) === digit);
}

function waitForSecondDigit(digit) {
  const typedIn = game.state;
  firstDigit = digit;
  tell(`Bin ${digit}…`);
  secondDigitTimer = setTimeout(() => {
    firstDigit = null;
    if (game.state === typedIn) pickBin(digit);
  }, MS_FOR_A_SECOND_DIGIT);
}

function pickBin(bin) {
  const { pits } = game.rules;
  const seat = bin > pits ? 1 : 0;
  pick(seat, (bin - 1) % pits);
}
