// Everything around the board that follows from the game: status, buttons, move list and key hints.

import { byId, capitalised, make, showLines } from "./dom.js";
import { HUMAN } from "./game.js";
import { describeRules, labelOf } from "./settings.js";

const MOST_EXPLAINED = 4;

export function tell(text) {
  byId("told").textContent = text;
}

export function showRules({ rules: { pits }, words }) {
  byId("rule-list").replaceChildren(...words.map((sentence) => make("li", {}, sentence)));
  byId("bin-names").textContent =
    `Here the pits are labelled as bins: A's pit 1 is bin 1, and B's pit 1 is bin ${pits + 1}. ` +
    "Sowing runs counter-clockwise. Each store bears its player's letter.";
}

/** The position before the mistake is on show, but it is the mistake that matters. */
export function showMistake(index, text, button) {
  tell(text);
  byId("reasons").replaceChildren();
  markMove(index);
  button.ariaCurrent = "true";
}

/** While a move is acted out the status waits, so as not to give away how it ends. */
export function showGame(game, onGoTo, { duringMove = false } = {}) {
  const { state } = game;
  const isLive = game.isAtEnd && !game.isOver && !(game.isFromFile && game.paused);
  const names = isLive ? game.players : game.record().players;
  const versus = names.map((name, seat) => `${"AB"[seat]}: ${labelOf(name)}`).join(" · ");
  byId("players").textContent = `${versus} · ${describeRules(game.header.rules)}`;
  document.title = byId("title").textContent = capitalised(game.rules.game);
  if (!duringMove) {
    byId("status").className = state.over || hasForfeited(game) ? "" : `seat-${state.player}`;
    byId("status").textContent = status(game);
  }
  tell(latest(game));
  showReasons(game);
  showButtons(game);
  showMoves(game, onGoTo);
  showKeys(game);
}

const hasForfeited = (game) => game.forfeit && game.isAtEnd;

function latest(game) {
  if (game.at) return game.moves[game.at - 1].told.join(" ");
  const isYours = game.isAtEnd && !game.isOver && !game.forfeit && game.isHuman(game.state);
  return isYours ? "Click a glowing pit to sow from it. The rules are below the board." : "";
}

/** For both players' last turns, since an agent replies before anyone has read about their own. */
function showReasons(game) {
  const line = (seat, title, sentences) => {
    return make("p", { className: `seat-${seat}` }, make("b", {}, title), " ", sentences.join(" "));
  };
  const { states, moves, state, at } = game;
  const lines = [];
  for (let index = at - 1, turns = 0; index >= 0 && lines.length < MOST_EXPLAINED; index--) {
    const seat = states[index].player;
    if (index < at - 1 && seat !== states[index + 1].player && ++turns === 2) break;
    const { reasons } = moves[index];
    if (reasons.length) lines.push(line(seat, `Move ${index + 1}.`, reasons));
  }
  if (state.restrictions.length) lines.unshift(line(state.player, "Now.", state.restrictions));
  const [box, text] = [byId("reasons"), lines.map((each) => each.textContent).join("")];
  if (text === box.textContent) return; // Screen readers would read it out again.
  box.replaceChildren(...lines);
  box.scrollTo(0, 0);
}

function status(game) {
  const { state, players } = game;
  if (hasForfeited(game)) return game.forfeit.status;
  if (state.over) return state.status;
  if (!game.isAtEnd) return `Before move ${game.at + 1} of ${game.moves.length}: ${state.status}`;
  const isAlone = game.isHuman(state) && players[0] !== players[1];
  return `${state.status}: ${isAlone ? "your turn" : labelOf(players[state.player])}`;
}

function showButtons(game) {
  const isLive = game.isAtEnd && !game.isOver && !game.forfeit;
  const isWaiting = game.paused && !game.isHuman(game.state);
  byId("undo").disabled = game.undoPoint() < 0;
  byId("pause").hidden = !isLive || (game.players.includes(HUMAN) && !isWaiting);
  byId("pause").textContent = game.paused ? "Resume" : "Pause";
  byId("first").disabled = byId("back").disabled = game.at === 0;
  byId("forward").disabled = byId("last").disabled = game.isAtEnd;
  byId("play-on").disabled = game.isAtEnd && !game.forfeit;
  byId("ask-review").disabled = byId("download").hidden = !game.moves.length;
  byId("download-ogn").hidden = !(game.fitsOgn && game.moves.length);
  const line = encodeURIComponent(`${JSON.stringify(game.record())}\n`);
  byId("download").href = `data:application/jsonl,${line}`;
}

function showMoves(game, onGoTo) {
  showLines(byId("moves"), game.moves, (index) => {
    const className = `seat-${game.states[index].player}`;
    const properties = { type: "button", className, onclick: () => onGoTo(index + 1) };
    const told = make("span", {}, game.moves[index].told.join(" "));
    return make("button", properties, make("b", {}, index + 1), told);
  });
  byId("no-moves").hidden = game.moves.length > 0;
  markMove(game.at - 1);
}

function markMove(index) {
  const list = byId("moves");
  for (const each of document.querySelectorAll(".lines [aria-current]")) each.ariaCurrent = null;
  const current = list.children[index]?.firstChild;
  if (!current) return list.scrollTo(0, 0);
  current.ariaCurrent = "step";
  if (list.contains(document.activeElement)) current.focus({ preventScroll: true });
  // The page must stay still, and so must a line that is being clicked.
  const isInView = current.offsetTop >= list.scrollTop &&
    current.offsetTop + current.offsetHeight <= list.scrollTop + list.clientHeight;
  if (!isInView && !list.matches(":active")) list.scrollTop = current.offsetTop - list.clientHeight / 2;
}

function showKeys(game) {
  const { pits } = game.rules;
  const ranges = [0, 1]
    .filter((seat) => game.players[seat] === HUMAN)
    .map((seat) => `${seat * pits + 1} to ${(seat + 1) * pits} for ${"AB"[seat]}`);
  byId("bin-keys").textContent = ranges.length
    ? `Type a bin's number to sow from it (${ranges.join(", ")}), or use ← → and Enter.`
    : "";
}
