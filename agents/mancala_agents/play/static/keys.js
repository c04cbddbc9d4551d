// The keyboard.

import { byId } from "./dom.js";
import { board, game, pick } from "./table.js";

const BUTTONS = {
  u: "undo",
  a: "analysis",
  n: "new",
  r: "show-rules",
  s: "skip",
  ",": "back",
  ".": "forward",
};
const STEPS = { ArrowRight: 1, ArrowLeft: -1 };
const NUMBER_BOX = "[type=number]";
let tens = 0; // 10 if the key before this one began the number of a bin from 10 up.

/** Our keys work wherever the focus is. Only a number box keeps its digits and arrows. */
export function onKey(event) {
  const { key = "", target } = event;
  if (!game || event.ctrlKey || event.metaKey || event.altKey) return;
  const button = BUTTONS[key.toLowerCase()];
  const begun = tens;
  if (key !== "Shift") tens = 0;
  if (button) byId(button).click();
  else if (target.matches(NUMBER_BOX)) return;
  else if (/^\d$/.test(key)) event.repeat || typeBin(begun + Number(key));
  else if (STEPS[key]) moveFocus(STEPS[key]);
  else return;
  event.preventDefault(); // Or a menu would take the key as a choice.
}

export function onKeyUp({ key, target }) {
  if (["Enter", "Escape"].includes(key) && target.matches(NUMBER_BOX)) target.blur();
}

function typeBin(number) {
  const { pits } = game.rules;
  // Bin 1 is never B's, so on B's turn a 1 can only begin a longer number.
  if (number === 1 && game.state.player === 1 && 2 * pits >= 10) tens = 10;
  else if (number >= 1 && number <= 2 * pits) pick(Number(number > pits), (number - 1) % pits);
}

function moveFocus(step) {
  const pits = board.playable().sort((a, b) => a.offsetLeft - b.offsetLeft);
  const at = pits.indexOf(document.activeElement);
  pits.at(at < 0 ? Math.min(step, 0) : (at + step) % pits.length)?.focus();
}
