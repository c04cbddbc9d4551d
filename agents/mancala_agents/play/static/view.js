// Everything around the board that follows from the game: status, buttons, move list and key hints.

import { byId, make, makeButton } from "./dom.js";
import { HUMAN } from "./game.js";
import { markLine, showLines } from "./lists.js";
import { tell } from "./messages.js";
import { describeRules, labelOf } from "./setup.js";
import { capitalised, SEAT_NAMES } from "./words.js";

const MOST_MOVES_EXPLAINED = 4;

export function showRules(game) {
  const sentences = game.howToPlay[game.nearSeat];
  byId("rule-list").replaceChildren(...sentences.map((sentence) => make("li", {}, sentence)));
}

/** The position before the mistake is on show, but it is the mistake that matters. */
export function showMistake(mistake) {
  tell(mistake.text);
  byId("reasons").replaceChildren();
  markLine(byId("moves"), mistake.index);
}

/** `onMoveChosen` is given the number of a move that was clicked in the list. */
export function showGame(game, { onMoveChosen, isAnimating }) {
  const title = capitalised(game.rules.game);
  document.title = title;
  byId("title").textContent = title;
  if (!isAnimating) showStatus(game); // It would give away how the move ends.
  tell(lastMoveInWords(game));
  showPlayers(game);
  showReasons(game);
  showButtons(game);
  showMoves(game, onMoveChosen);
  showBinKeys(game);
}

/** Whether the position on show is the one in which the game goes on. */
const isLive = (game) => !game.wouldBranch && !game.isOver;

function showStatus(game) {
  const hasEnded = game.isAtEnd && !isLive(game);
  byId("status").className = hasEnded ? "" : `seat-${game.state.player}`;
  byId("status").textContent = status(game);
}

function status(game) {
  const { state, players } = game;
  if (!game.isAtEnd) return `Before move ${game.at + 1} of ${game.moves.length}: ${state.status}`;
  if (game.forfeit) return game.forfeit.status;
  if (state.over) return state.status;
  if (game.isBeingViewed) return `Left unfinished: ${state.status}`;
  if (state.player === game.loneHumanSeat) return `${state.status}: your turn`;
  if (game.paused && !game.isHuman(state)) return `${state.status}: paused`;
  return `${state.status}: ${labelOf(players[state.player])}`;
}

function lastMoveInWords(game) {
  if (game.at > 0) return game.moves[game.at - 1].told.join(" ");
  if (!game.isAtEnd) return "Step through the game with ‹ and ›.";
  if (isLive(game) && game.isHuman(game.state)) {
    return "Choose a glowing pit to sow from it. “Rules” says how to play.";
  }
  return "";
}

/** Those who move next or, where the game does not go on, those who played it. */
function showPlayers(game) {
  const names = isLive(game) && !game.isBeingViewed ? game.players : game.record().players;
  const seats = names.map((name, seat) => `${SEAT_NAMES[seat]}: ${labelOf(name)}`);
  const text = [...seats, describeRules(game.original.rules)].join(" · ");
  byId("players").textContent = text;
  byId("players").title = text; // Long names may be cut short.
}

function showReasons(game) {
  const { state, moves } = game;
  const lines = recentMoves(game)
    .filter((index) => moves[index].reasons.length > 0)
    .slice(0, MOST_MOVES_EXPLAINED)
    .map((index) => reason(moves[index].before.player, `Move ${index + 1}.`, moves[index].reasons));
  if (state.restrictions.length > 0) {
    lines.unshift(reason(state.player, "Now.", state.restrictions));
  }
  const box = byId("reasons");
  const isUnchanged = lines.map((line) => line.textContent).join("") === box.textContent;
  if (isUnchanged) return; // Screen readers would read it out again.
  box.replaceChildren(...lines);
  byId("messages").scrollTo(0, 0);
}

/**
 * The indices of the moves in both players' last turns, the latest first. One turn would not do,
 * since an agent replies before anyone has read about their own move.
 */
function recentMoves({ moves, at }) {
  const indices = [];
  let turns = 0;
  let seat = null;
  for (let index = at - 1; index >= 0; index--) {
    if (moves[index].before.player !== seat) turns += 1;
    if (turns > 2) break;
    seat = moves[index].before.player;
    indices.push(index);
  }
  return indices;
}

function reason(seat, title, sentences) {
  return make("p", { className: `seat-${seat}` }, make("b", {}, title), " ", sentences.join(" "));
}

function showButtons(game) {
  const hasMoves = game.moves.length > 0;
  const isAgentWaiting = game.paused && !game.isHuman(game.state);
  const canPause = isLive(game) && (isAgentWaiting || !game.players.includes(HUMAN));
  byId("undo").disabled = game.undoPoint() < 0;
  byId("redo").disabled = !game.canRedo;
  byId("first").disabled = game.at === 0;
  byId("back").disabled = game.at === 0;
  byId("forward").disabled = game.isAtEnd;
  byId("last").disabled = game.isAtEnd;
  // These two share one place, so that the row never shifts.
  byId("pause").hidden = !canPause;
  byId("pause").textContent = game.paused ? "Resume" : "Pause";
  byId("play-on").hidden = canPause;
  byId("play-on").disabled = !game.wouldBranch;

  byId("ask-review").disabled = !hasMoves;
  byId("download").disabled = !hasMoves;
  byId("download-ogn").hidden = !game.fitsOgn;
  byId("download-ogn").disabled = !hasMoves;
  byId("change-players").disabled = game.state.over;
  byId("change-players").textContent = game.wouldBranch
    ? "Play on from this position with these players"
    : "Use these players in this game";
}

function showMoves(game, onMoveChosen) {
  const { moves } = game;
  showLines(byId("moves"), moves, (index) => {
    const { before, told } = moves[index];
    return makeButton(
      { className: `seat-${before.player}`, onclick: () => onMoveChosen(index + 1) },
      make("b", {}, index + 1),
      make("span", {}, told.join(" ")),
    );
  });
  byId("no-moves").hidden = moves.length > 0;
  if (game.at === 0) byId("moves").scrollTo(0, 0);
  markLine(byId("moves"), game.at - 1);
  markLine(byId("mistakes"), -1);
}

function showBinKeys(game) {
  const lastAction = game.rules.pits - 1;
  const ranges = [0, 1]
    .filter((seat) => game.players[seat] === HUMAN)
    .map((seat) => `${game.bin(seat, 0)} to ${game.bin(seat, lastAction)} for ${SEAT_NAMES[seat]}`);
  byId("bin-keys").textContent = ranges.length
    ? `Type a bin's number to sow from it (${ranges.join(", ")}), or use ← → and Enter.`
    : "";
}
