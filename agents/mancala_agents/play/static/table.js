// The game being played in this tab: whose turn it is, and what to ask the server next.

import { Board, wait } from "./board.js";
import { byId } from "./dom.js";
import { HUMAN } from "./game.js";
import { attempt, clearFailure, clearPassingNotes, note, tell } from "./messages.js";
import { recordEndings } from "./recording.js";
import { updateReview, wishReview } from "./review.js";
import { revealBoard } from "./scrolling.js";
import { LatestJob } from "./server.js";
import * as settings from "./settings.js";
import { labelOf } from "./setup.js";
import * as shelf from "./shelf.js";
import { showGame, showMistake, showRules } from "./view.js";
import { SEAT_NAMES } from "./words.js";

const MS_BEFORE_AN_AGENT_MOVES = 350;
const MS_TO_READ_THE_ANALYSIS = 1200;

export let game = null;
export let board = null;

const turn = new LatestJob(); // A request or an animation ends when the position on show changes.
let phase = "idle"; // Then "asking" the server for a move, and then "animating" that move.
let earlyPicks = []; // Pits that a person picked while we were still asking about their last move.
let onChange = () => {};

/** `listener` is called whenever the game, its players or the position on show may have changed. */
export function watch(listener) {
  onChange = listener;
}

export function sitDown(newGame) {
  game = newGame;
  wishReview(null);
  drawBoard();
  settle();
  recordEndings(game, onRecorded);
}

function drawBoard() {
  board = new Board(byId("board"), game.rules.pits, game.nearSeat, game.words, pick);
  showRules(game);
}

/** Show the position, and start whatever comes next. */
function settle() {
  const signal = turn.restart();
  phase = "idle";
  earlyPicks = [];
  byId("skip").disabled = true;
  clearFailure("move");
  keepAndShow();
  board.show(game.state.board, game.moves[game.at - 1]?.source);
  board.clearTags();
  allowMoves();
  updateReview(game, goToMistake);

  const isAgentsTurn = !game.wouldBranch && !game.state.over && !game.isHuman(game.state);
  if (isAgentsTurn && !game.paused) letAgentMove(signal);
  else showAnalysis();
}

function keepAndShow() {
  shelf.keep(game);
  showGame(game, { onMoveChosen: jumpTo, isAnimating: phase === "animating" });
  onChange();
}

async function letAgentMove(signal) {
  const isWatchedWithAnalysis = !game.players.includes(HUMAN) && byId("analysis").checked;
  if (isWatchedWithAnalysis) {
    await showAnalysis();
    await wait(MS_TO_READ_THE_ANALYSIS);
  } else {
    await wait(MS_BEFORE_AN_AGENT_MOVES);
  }
  if (!signal.aborted) play({ name: game.players[game.state.player] });
}

function allowMoves() {
  const { state } = game;
  board.allow(state.player, game.isHuman(state) ? state.legal : []);
}

export function showAnalysis() {
  const { signal } = turn;
  const isWanted = () => byId("analysis").checked && !signal.aborted && phase === "idle";
  const analyse = async () => {
    board.clearTags();
    if (!isWanted() || game.state.over) return;
    const values = await game.values(game.at, signal);
    if (isWanted()) board.showTags(game.state.player, values);
  };
  byId("legend").hidden = !byId("analysis").checked;
  return attempt("analyse", analyse, showAnalysis);
}

/** A person chose a pit. It cuts short a move being animated, or else we say why it may not. */
export function pick(seat, action) {
  if (phase === "asking" && game.isHuman(game.state)) {
    earlyPicks.push({ seat, action });
    return;
  }
  const cause = objection(seat, action);
  if (cause) {
    tell(cause);
    return;
  }
  clearPassingNotes();
  if (phase !== "idle") settle();
  if (game.wouldBranch) branch();
  unpause();
  play({ action });
}

/** Why a person may not sow from this pit now. Undefined if they may. */
function objection(seat, action) {
  const { state } = game;
  const mover = SEAT_NAMES[state.player];
  if (state.over) return "The game is over. Start a new one, or step back and play on.";
  if (!game.isHuman(state)) {
    return `It is ${mover}'s turn, and ${labelOf(game.players[state.player])} plays for ${mover}.`;
  }
  if (seat !== state.player) return `That bin is ${SEAT_NAMES[seat]}'s, and it is not their turn.`;
  return state.refusals[action];
}

/** `choice` holds a person's `action`, or the `name` of the agent that is to choose one. */
function play(choice) {
  const signal = turn.restart();
  const askAndAnimate = async () => {
    const move = await askForMove(choice, signal);
    game.add(move);
    phase = "animating";
    board.clearTags();
    keepAndShow();
    if (game.isOver) recordEndings(game, onRecorded);
    byId("skip").disabled = false;
    const animation = animate(move, signal);
    for (const { seat, action } of earlyPicks.splice(0)) pick(seat, action);
    await animation;
    if (!signal.aborted) settle();
  };
  const retry = () => {
    unpause();
    play(choice);
  };
  return attempt("move", askAndAnimate, retry);
}

async function askForMove(choice, signal) {
  phase = "asking";
  board.allow(game.state.player, []);
  try {
    return await game.ask("move", game.at, choice, signal);
  } catch (error) {
    if (!signal.aborted) stall();
    throw error;
  }
}

async function animate(move, signal) {
  await board.animate(move, signal);
  if (signal.aborted || !move.free_turn) return;
  allowMoves();
  await board.announce("Free turn!");
}

export function skip() {
  if (phase === "animating") settle();
}

/** After a failed move a person may choose again, and an agent waits for "Resume". */
function stall() {
  phase = "idle";
  earlyPicks = [];
  game.paused = true;
  keepAndShow();
  allowMoves();
  settings.refresh().catch(() => {}); // The failure that brought us here is already on show.
}

function onRecorded(time, record) {
  if (game.time !== time) return;
  game.owesRecord = false;
  game.ending.recorded = record;
  shelf.keep(game);
}

export function openReview() {
  wishReview("open");
  updateReview(game, goToMistake);
}

function goToMistake(mistake) {
  byId("analysis").checked = true;
  jumpTo(mistake.index);
  showMistake(mistake);
  board.mark(game.moves[mistake.index].source);
}

/** Show the position after `count` moves, or the nearest that there is. */
export function goTo(count) {
  game.at = Math.max(0, Math.min(count, game.moves.length));
  clearPassingNotes();
  settle();
}

/** From a list, which may be far from the board. */
function jumpTo(count) {
  goTo(count);
  revealBoard();
}

/** Begin a new game at the position on show. The old one stays on the shelf, or in its file. */
function branch() {
  const place = game.isFromFile ? "in its file" : "under “Earlier games”";
  game.branch();
  updateReview(game, goToMistake); // It may list moves that this game no longer has.
  note(`You are playing on from an earlier position. The game as it was is ${place}.`, {
    isPassing: true,
  });
}

function unpause() {
  game.paused = false;
  for (const text of game.notesForPlay.splice(0)) note(text);
}

export function playOn() {
  if (game.wouldBranch) branch();
  unpause();
  settle();
}

/** Give the seats to other players, who make the moves from now on. */
export function seatPlayers(names) {
  game.players = names;
  game.notesForPlay = [];
  game.paused = false;
  drawBoard();
  settle();
}

/** From an earlier position, or in a file's game, there is nothing to take back: it steps back. */
export function undo() {
  if (game.undoPoint() < 0) return;
  if (!game.isAtEnd || game.isBeingViewed) {
    goTo(game.undoPoint());
    return;
  }
  game.undo();
  game.paused = !game.players.includes(HUMAN);
  settle();
  tell("Undone. Redo brings it back.");
}

export function redo() {
  if (!game.canRedo) return;
  game.redo();
  settle();
}

export function switchPause() {
  if (game.paused) unpause();
  else game.paused = true;
  settle();
}
