// Lists in which each line is a button. A list is one Tab stop, and ↑ and ↓ move within it.

import { make } from "./dom.js";

const buttonsOf = (list) => [...list.children].map((line) => line.firstChild);

/**
 * Show one line for each key. `makeLine` is given the key's index, and returns the button.
 * A line that stays is not made again, since a click that had begun on it would be lost.
 */
export function showLines(list, keys, makeLine) {
  const wanted = new Set(keys);
  for (const line of [...list.children]) {
    if (!wanted.has(line.key)) line.remove();
  }
  const kept = new Map([...list.children].map((line) => [line.key, line]));
  let next = list.firstChild;
  keys.forEach((key, index) => {
    const line = kept.get(key) ?? make("li", { key }, makeLine(index));
    if (line === next) next = line.nextSibling;
    else list.insertBefore(line, next);
  });
  list.onkeydown = moveFocus;
  chooseTabStop(list);
}

/** Highlight the line with this index, or no line if there is none such. */
export function markLine(list, index) {
  const buttons = buttonsOf(list);
  const current = buttons[index];
  for (const button of buttons) button.ariaCurrent = button === current ? "true" : null;
  if (current && list.contains(document.activeElement)) current.focus({ preventScroll: true });
  chooseTabStop(list);
  if (current) scrollToLine(list, current);
}

/** Only the list scrolls, never the page. It stays still while a line is being clicked. */
function scrollToLine(list, button) {
  const isInView =
    button.offsetTop >= list.scrollTop &&
    button.offsetTop + button.offsetHeight <= list.scrollTop + list.clientHeight;
  if (isInView || list.matches(":active")) return;
  list.scrollTop = button.offsetTop - list.clientHeight / 2;
}

function chooseTabStop(list) {
  const buttons = buttonsOf(list);
  const focused = buttons.find((button) => button === document.activeElement);
  const stop = focused ?? buttons.find((button) => button.ariaCurrent) ?? buttons[0];
  for (const button of buttons) button.tabIndex = button === stop ? 0 : -1;
}

function moveFocus(event) {
  const list = event.currentTarget;
  const buttons = buttonsOf(list);
  const index = buttons.indexOf(event.target);
  const targets = { ArrowUp: index - 1, ArrowDown: index + 1, Home: 0, End: buttons.length - 1 };
  if (!(event.key in targets)) return;
  event.preventDefault();
  buttons[targets[event.key]]?.focus();
  chooseTabStop(list);
}
