// The keyboard.

import { byId } from "./dom.js";
import { board, game, pick } from "./table.js";

const BUTTONS = { u: "undo", a: "analysis", n: "new", s: "skip", ",": "back", ".": "forward" };
const STEPS = { ArrowRight: 1, ArrowLeft: -1 };
let tens = 0; // 10 if the key before this one began the number of a bin from 10 up.

export function onKey(event) {
  const isTyping = event.target.form || event.target.matches("select, [type=number]");
  if (!game || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  const button = BUTTONS[event.key.toLowerCase()];
  const begun = tens;
  if (event.key !== "Shift") tens = 0;
  if (button) byId(button).click();
  else if (/^\d$/.test(event.key)) typeBin(begun + Number(event.key));
  else if (STEPS[event.key]) moveFocus(STEPS[event.key]);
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
