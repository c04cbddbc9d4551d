// The review: each move, by either player, that lowered the mover's final margin.

import { byId, counted, make, margin } from "./dom.js";
import { attempt, clearFailure } from "./messages.js";
import { Latest } from "./server.js";
import { labelOf } from "./settings.js";

const JOB = "review the game";
const LEAST_ESTIMATED_COST = 2; // Between two rounded estimates, 1 means nothing.
const reviews = new Latest();

export function closeReview() {
  reviews.next();
  clearFailure(JOB);
  byId("review").hidden = true;
}

/** `onOpen` is given the number of moves before a mistake, its text, and its button. */
export function review(game, onOpen) {
  return attempt(JOB, async () => {
    const signal = reviews.next();
    const [list, note] = [byId("blunders"), byId("review-note")];
    const mistakes = [];
    list.replaceChildren();
    byId("totals").replaceChildren();
    byId("review").hidden = false;
    // The last moves come first, being the quickest to solve.
    for (let index = game.moves.length - 1; index >= 0; index--) {
      if (game.states[index].legal.length < 2) continue;
      note.textContent = `Checking move ${index + 1}…`;
      const values = await game.values(index, signal);
      signal.throwIfAborted();
      const mistake = judge(game, index, values);
      if (!mistake) continue;
      mistakes.push(mistake);
      const className = `seat-${mistake.seat}`;
      const button = make("button", { type: "button", className }, mistake.text);
      button.onclick = () => onOpen(index, mistake.text, button);
      list.prepend(make("li", {}, button));
    }
    byId("totals").append(total(game, 0, mistakes), total(game, 1, mistakes));
    note.textContent = mistakes.length
      ? "Brackets hold final margins; ≈ marks an estimate. Choose a line to go to its position."
      : "None found.";
  });
}

function judge(game, index, values) {
  const [state, move] = [game.states[index], game.moves[index]];
  const [action, best] = Object.entries(values).reduce((a, b) => (b[1].value > a[1].value ? b : a));
  const played = values[move.action];
  const [cost, exact] = [best.value - played.value, best.exact && played.exact];
  if (cost < (exact ? 1 : LEAST_ESTIMATED_COST)) return null;
  const text =
    `Move ${index + 1}, ${"AB"[state.player]}: bin ${move.bin} (${margin(played)}) cost ` +
    `${exact ? "" : "about "}${counted(cost, game.stone)}. ` +
    `Better was bin ${game.bin(state, Number(action))} (${margin(best)}).`;
  return { seat: state.player, cost, exact, text };
}

function total(game, seat, mistakes) {
  const own = mistakes.filter((each) => each.seat === seat);
  const cost = own.reduce((sum, each) => sum + each.cost, 0);
  const about = own.every((each) => each.exact) ? "" : "about ";
  const found = own.length
    ? `${counted(own.length, "mistake")}, costing ${about}${counted(cost, game.stone)}`
    : "no mistake found";
  const name = labelOf(game.record().players[seat]);
  return make("p", { className: `seat-${seat}` }, `${"AB"[seat]} (${name}): ${found}.`);
}
