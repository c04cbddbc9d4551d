// Everything around the board that follows from the game: status, buttons, move list and key hints.

import { byId, capitalised, make } from "./dom.js";
import { HUMAN } from "./game.js";
import { labelOf } from "./settings.js";

export function tell(text) {
  byId("told").textContent = text;
}

/** While a move is acted out the status waits, so as not to give away how it ends. */
export function showGame(game, onGoTo, { duringMove = false } = {}) {
  const { state, moves, at } = game;
  const names = game.isAtEnd && !game.isOver ? game.players : game.record().players;
  const versus = names.map((name, seat) => `${"AB"[seat]}: ${labelOf(name)}`).join(" · ");
  byId("players").textContent = `${versus} · ${game.header.rules}`;
  document.title = byId("title").textContent = capitalised(game.rules.game);
  if (!duringMove) {
    byId("status").className = state.over ? "" : `seat-${state.player}`;
    byId("status").textContent = status(game);
  }
  tell(at ? moves[at - 1].told.join(" ") : "");
  showButtons(game);
  showMoves(game, onGoTo);
  showKeys(game);
}

function status(game) {
  const { state, players } = game;
  if (state.over) return state.status;
  if (!game.isAtEnd) return `Before move ${game.at + 1} of ${game.moves.length}: ${state.status}`;
  const isAlone = game.isHuman(state) && players[0] !== players[1];
  return `${state.status}: ${isAlone ? "your turn" : labelOf(players[state.player])}`;
}

function showButtons(game) {
  const isLive = game.isAtEnd && !game.isOver;
  const isWaiting = game.paused && !game.isHuman(game.state);
  byId("undo").disabled = game.undoPoint() < 0;
  byId("pause").hidden = !isLive || (game.players.includes(HUMAN) && !isWaiting);
  byId("pause").textContent = game.paused ? "Resume" : "Pause";
  byId("first").disabled = byId("back").disabled = game.at === 0;
  byId("forward").disabled = byId("last").disabled = byId("play-on").disabled = game.isAtEnd;
  byId("ask-review").disabled = byId("download").hidden = !game.moves.length;
  byId("download-ogn").hidden = !(game.fitsOgn && game.moves.length);
  const line = encodeURIComponent(`${JSON.stringify(game.record())}\n`);
  byId("download").href = `data:application/jsonl,${line}`;
}

function showMoves(game, onGoTo) {
  const list = byId("moves");
  const hadFocus = list.contains(document.activeElement);
  const buttons = game.moves.map((move, index) => {
    const className = `seat-${game.states[index].player}`;
    const number = make("b", {}, index + 1);
    const properties = { type: "button", className, onclick: () => onGoTo(index + 1) };
    return make("button", properties, number, make("span", {}, move.told.join(" ")));
  });
  list.replaceChildren(...buttons.map((button) => make("li", {}, button)));
  byId("no-moves").hidden = buttons.length > 0;
  const current = buttons[game.at - 1];
  if (!current) return list.scrollTo(0, 0);
  current.ariaCurrent = "step";
  if (hadFocus) current.focus({ preventScroll: true });
  else list.scrollTop = current.offsetTop - list.clientHeight / 2; // The page must stay still.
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
