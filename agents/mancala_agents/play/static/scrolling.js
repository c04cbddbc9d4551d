// Moving about the page. The controls around the board never scroll it; those further down do.

import { byId } from "./dom.js";

const SECOND_TAP_MS = 1000;
const SECOND_TAP_PIXELS = 24;

let lastTapOffTheBoard = null;

function isInView(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return top >= 0 && bottom <= innerHeight;
}

/** Bring the board, and the words above it, into view. */
export function revealBoard() {
  if (!isInView(byId("talk")) || !isInView(byId("board"))) scrollTo(0, 0);
}

/** The keyboard goes along too, so that the next key is a move. */
export function goToBoard() {
  revealBoard();
  byId("board").focus({ preventScroll: true });
}

export function goToPanel(panel, control) {
  panel.scrollIntoView({ block: panel.offsetHeight > innerHeight ? "start" : "nearest" });
  control.focus({ preventScroll: true });
}

function isSecondTap(click, first) {
  const distance = Math.hypot(click.clientX - first.clientX, click.clientY - first.clientY);
  return click.timeStamp - first.timeStamp < SECOND_TAP_MS && distance < SECOND_TAP_PIXELS;
}

/**
 * A tap that scrolls the page or closes the rules may leave a pit under the finger. A second tap
 * on that spot was meant for what had been there, so it must not sow.
 */
export function guardAgainstSecondTaps() {
  const onClick = (click) => {
    const isFromKeyboard = click.detail === 0;
    if (isFromKeyboard) return;
    if (!byId("board").contains(click.target)) {
      lastTapOffTheBoard = click;
    } else if (lastTapOffTheBoard && isSecondTap(click, lastTapOffTheBoard)) {
      click.stopPropagation();
    }
  };
  addEventListener("click", onClick, { capture: true });
}
