// The review: each move, by either player, that lowered the mover's final margin.
//
// It opens by itself for a finished game. Once asked for, it stays open and follows the game.

import { byId, make, makeButton } from "./dom.js";
import { markLine, showLines } from "./lists.js";
import { attempt, clearFailure } from "./messages.js";
import { LatestJob } from "./server.js";
import { labelOf } from "./setup.js";
import { counted, margin, SEAT_NAMES } from "./words.js";

const JOB = "review the game";
const LEAST_ESTIMATED_COST = 2; // Rounding alone can put two estimates 1 apart.

const checking = new LatestJob();
let isChecking = false;
let wish = null; // "open" or "closed", once the person has said which they want.

export const isReviewAskedFor = () => wish === "open";

/** Take the person's wish, or null for a game that they have said nothing about. */
export function wishReview(newWish) {
  wish = newWish;
  if (wish !== "open") hide();
}

function hide() {
  checking.restart();
  isChecking = false;
  clearFailure(JOB);
  byId("review").hidden = true;
  byId("totals").replaceChildren();
  byId("mistakes").replaceChildren();
}

/** Bring the review up to date with the game. `onChosen` is given a mistake that was clicked. */
export function updateReview(game, onChosen) {
  const isWanted = wish === null ? game.isOver : wish === "open";
  if (!isWanted) {
    hide();
    return;
  }
  byId("review").hidden = false;
  draw(game, onChosen);
  if (!isChecking) attempt(JOB, () => checkMoves(game, onChosen));
}

/** Moves may be played or undone meanwhile, so each step looks afresh for one to check. */
async function checkMoves(game, onChosen) {
  const signal = checking.restart();
  isChecking = true;
  try {
    while (lastUnchecked(game) >= 0) {
      await game.values(lastUnchecked(game), signal);
      signal.throwIfAborted();
      draw(game, onChosen);
    }
  } finally {
    if (!signal.aborted) isChecking = false;
  }
}

/** The last moves are checked first, being the quickest to solve. A forced move needs no check. */
function lastUnchecked(game) {
  return game.moves.findLastIndex(({ before }) => before.legal.length > 1 && !before.values);
}

function draw(game, onChosen) {
  const mistakes = game.moves.map((move, index) => judge(game, move, index)).filter(Boolean);
  const list = byId("mistakes");
  const texts = mistakes.map((mistake) => mistake.text);
  showLines(list, texts, (line) => {
    const mistake = mistakes[line];
    const button = makeButton({ className: `seat-${mistake.seat}` }, mistake.text);
    button.onclick = () => {
      onChosen(mistake);
      markLine(list, [...list.children].indexOf(button.parentElement));
    };
    return button;
  });

  const unchecked = lastUnchecked(game);
  if (unchecked >= 0) {
    byId("review-note").textContent = `Checking move ${unchecked + 1}…`;
    return;
  }
  byId("totals").replaceChildren(total(game, 0, mistakes), total(game, 1, mistakes));
  byId("review-note").textContent = mistakes.length
    ? "Brackets hold final margins; ≈ marks an estimate. Choose a line to go to its position."
    : "None found.";
}

/** The mistake that a move was, or null if it was none or has not been checked yet. */
function judge(game, move, index) {
  const { values, player: seat } = move.before;
  if (!values) return null;
  const ranked = Object.keys(values).sort((a, b) => values[b].value - values[a].value);
  const bestAction = Number(ranked[0]);
  const best = values[bestAction];
  const played = values[move.action];
  const cost = best.value - played.value;
  const exact = best.exact && played.exact;
  if (cost < (exact ? 1 : LEAST_ESTIMATED_COST)) return null;
  const text =
    `Move ${index + 1}, ${SEAT_NAMES[seat]}: bin ${move.bin} (${margin(played)}) cost ` +
    `${costInWords(game, cost, exact)}. ` +
    `Better was bin ${game.bin(seat, bestAction)} (${margin(best)}).`;
  return { index, seat, cost, exact, text };
}

function total(game, seat, mistakes) {
  const own = mistakes.filter((mistake) => mistake.seat === seat);
  const cost = own.reduce((sum, mistake) => sum + mistake.cost, 0);
  const exact = own.every((mistake) => mistake.exact);
  const found = own.length
    ? `${counted(own.length, "mistake")}, costing ${costInWords(game, cost, exact)}`
    : "no mistake found";
  const name = labelOf(game.record().players[seat]);
  return make("p", { className: `seat-${seat}` }, `${SEAT_NAMES[seat]}, ${name}: ${found}.`);
}

function costInWords(game, cost, exact) {
  const stones = counted(cost, game.words.stone);
  return exact ? stones : `about ${stones}`;
}
