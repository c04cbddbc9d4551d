// The game being played in this tab: whose turn it is, and what to ask the server next.

import { Board, rest } from "./board.js";
import { byId } from "./dom.js";
import { HUMAN } from "./game.js";
import { attempt, clearFailure, note } from "./messages.js";
import { closeReview, review } from "./review.js";
import { ask, Latest } from "./server.js";
import * as settings from "./settings.js";
import * as shelf from "./shelf.js";
import { showGame, showMistake, showRules, tell } from "./view.js";

export let game, board;
const turns = new Latest(); // A request or an animation ends when the position on show changes.
let stage = null; // Of the move under way: "asked" of the server, or being "acted" out.
let early = []; // Pits that a person picked before the server had answered their last move.
let recording = Promise.resolve(); // Endings reach the file in the order in which they happened.

export function sitDown(newGame) {
  game = newGame;
  const [first, second] = game.isFromFile && game.paused ? game.header.players : game.players;
  const near = Number(first !== HUMAN && second === HUMAN);
  board = new Board(byId("board"), game.rules.pits, near, game.stone, pick);
  closeReview();
  showRules(game);
  settle();
  if (game.owesRecord) record();
  if (game.isOver) showReview();
}

/** Show the position, and start whatever comes next. */
function settle() {
  const signal = turns.next();
  const { state } = game;
  stage = null;
  early = [];
  byId("skip").disabled = true;
  clearFailure("move");
  shelf.keep(game);
  showGame(game, jumpTo);
  board.show(state.board, game.moves[game.at - 1]?.source);
  allowMoves();
  const agentMoves = game.isAtEnd && !state.over && !game.isHuman(state) && !game.paused;
  const isWatched = !game.players.includes(HUMAN) && byId("analysis").checked;
  board.tag(state.player, {});
  const analysed = agentMoves && !isWatched ? null : showAnalysis();
  if (!agentMoves) return;
  Promise.resolve(analysed)
    .then(() => rest(isWatched ? 1200 : 350))
    .then(() => signal.aborted || play({ name: game.players[state.player] }));
}

function allowMoves() {
  board.allow(game.state.player, game.isHuman(game.state) ? game.state.legal : []);
}

export function showAnalysis() {
  const { signal } = turns;
  const isWanted = () => byId("analysis").checked && !signal.aborted && !stage;
  byId("legend").hidden = !byId("analysis").checked;
  return attempt("analyse", async () => {
    board.tag(game.state.player, {});
    if (!isWanted() || game.state.over) return;
    const values = await game.values(game.at, signal);
    if (isWanted()) board.tag(game.state.player, values);
  }, showAnalysis);
}

/** A person chose a pit. It cuts short a move being acted out, or else we say why it may not. */
export function pick(seat, action) {
  if (stage === "asked" && game.isHuman(game.state)) return early.push([seat, action]);
  const cause = objection(seat, action);
  if (cause) return tell(cause);
  if (stage) settle();
  if (!game.isAtEnd || game.forfeit) branch();
  game.paused = false;
  play({ action });
}

function objection(seat, action) {
  const { state } = game;
  const [mover, agent] = ["AB"[state.player], settings.labelOf(game.players[state.player])];
  if (state.over) return "The game is over. Start a new one, or step back and play on.";
  if (!game.isHuman(state)) return `It is ${mover}'s turn, and ${agent} plays for ${mover}.`;
  if (seat !== state.player) return `That bin is ${"AB"[seat]}'s, and it is not their turn.`;
  return state.refusals[action];
}

function play(choice) {
  const signal = turns.next();
  const before = game.state;
  const request = async () => {
    let move;
    stage = "asked";
    board.allow(before.player, []);
    try {
      move = await game.ask("move", game.at, choice, signal);
    } catch (error) {
      if (!signal.aborted) stall();
      throw error;
    }
    game.add(move);
    stage = "acted";
    closeReview();
    shelf.keep(game);
    board.tag(before.player, {});
    showGame(game, jumpTo, { duringMove: true });
    if (game.isOver) record();
    const skipped = new Promise((done) => (byId("skip").onclick = done));
    byId("skip").disabled = false;
    const acting = actOut(move, signal);
    for (const each of early.splice(0)) pick(...each);
    await Promise.race([acting, skipped]);
    if (game.moves.at(-1)?.state === move.state && game.isOver) showReview();
    if (!signal.aborted) settle();
  };
  return attempt("move", request, () => {
    game.paused = false;
    play(choice);
  });
}

async function actOut(move, signal) {
  await board.perform(move, () => !signal.aborted);
  if (signal.aborted || !move.free_turn) return;
  allowMoves();
  await board.announce("Free turn!");
}

/** After a failed move a person may choose again, and an agent waits for "Resume". */
function stall() {
  stage = null;
  early = [];
  game.paused = true;
  showGame(game, jumpTo);
  allowMoves();
  settings.refresh().catch(() => {}); // The failure that brought us here is already on show.
}

function record() {
  const [ended, { ending }, record] = [game, game, game.record()];
  const send = async () => {
    await ask("record", { record, replaces: ending.recorded });
    ending.recorded = record;
    if (JSON.stringify(ended.record()) === JSON.stringify(record)) ended.owesRecord = false;
    if (ended === game) shelf.keep(game);
  };
  recording = recording.then(() => attempt("record the game", send));
}

export function showReview() {
  review(game, (count, text, button) => {
    byId("analysis").checked = true;
    jumpTo(count);
    showMistake(count, text, button);
    board.mark(game.moves[count].source);
  });
}

export function goTo(count) {
  game.at = Math.max(0, Math.min(count, game.moves.length));
  settle();
  if (byId("board").getBoundingClientRect().top < 0) byId("talk").scrollIntoView();
}

/** From a list below the board: the words above the board must come into view too. */
function jumpTo(count) {
  goTo(count);
  byId("talk").scrollIntoView({ block: "nearest" });
}

/** Begin a new game at the position on show. The old one stays on the shelf, or in its file. */
function branch() {
  const place = game.isFromFile ? "in its file" : "under “Earlier games”";
  Object.assign(game, { id: null, ending: { recorded: null } });
  game.keep(game.at);
  closeReview();
  note(`You are playing on from an earlier position. The game as it was is ${place}.`);
}

export function playOn() {
  branch();
  game.paused = false;
  settle();
}

/** From an earlier position this only steps back: the later moves are not the ones being undone. */
export function undo() {
  if (game.undoPoint() < 0) return;
  if (!game.isAtEnd) return goTo(game.undoPoint());
  if (game.isOver) game.id = null; // The finished game stays on the shelf.
  game.keep(game.undoPoint());
  game.paused = !game.players.includes(HUMAN);
  closeReview();
  settle();
  tell("Undone.");
}

export function switchPause() {
  game.paused = !game.paused;
  settle();
}
