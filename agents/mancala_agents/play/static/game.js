// One tab's game: its history, whose turn it is, and what to ask the server next.

import { Board, rest, signed } from "./board.js";

const HUMAN = 0;
const SWITCHES = ["empty_capture", "capturer_stays", "free_turns", "sow_store"];
const byId = (id) => document.getElementById(id);
const form = byId("settings").elements;

let setup, game, board;
let paused = false;
let turn = 0; // Rises whenever the game moves on, so that late answers are dropped.

const current = () => game.states.at(-1);
const isHuman = (state) => game.seats[state.player] === HUMAN;
const isEnded = () => current().over || game.moves.length >= setup.max_moves;

function claimTurn() {
  const mine = ++turn;
  return () => mine === turn;
}

async function ask(call, request) {
  const response = await fetch(`api/${call}`, { method: "POST", body: JSON.stringify(request) })
    .catch(() => Promise.reject(new Error("The server does not answer. Is it still running?")));
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

const askAbout = (call, state, more) =>
  ask(call, { rules: game.rules, position: state.position, ...more });

const valuesOf = async (state) => (state.values ??= (await askAbout("analyse", state)).values);

/** Wrap a handler so that its failure is shown on the page. */
const guarded = (handler) => async (...given) => {
  byId("error").hidden = true;
  try {
    await handler(...given);
  } catch (error) {
    Object.assign(byId("error"), { textContent: error.message, hidden: false });
    byId("error").scrollIntoView({ block: "nearest" });
  }
};

async function newGame() {
  const rules = { leftovers: form.leftovers.value };
  for (const name of ["pits", "stones"]) rules[name] = Number(form[name].value);
  for (const name of SWITCHES) rules[name] = form[name].checked;
  const chosen = [Number(form.seat0.value), Number(form.seat1.value)];
  const first = Number(form.first.value);
  const { state, seats, notes } = await ask("start", { rules, first, seats: chosen });
  game = { rules, seats, states: [state], moves: [] };
  const near = Number(seats[0] !== HUMAN && seats[1] === HUMAN);
  board = new Board(byId("board"), rules.pits, near, guarded((action) => play({ action })));
  paused = false;
  byId("told").textContent = notes[0] ?? seats.map((seat) => setup.players[seat]).join(" v ");
  scrollTo(0, 0);
  await settle();
}

function say(state) {
  const mover = isHuman(state) ? "Human" : setup.players[game.seats[state.player]];
  const alone = game.seats.filter((seat) => seat === HUMAN).length === 1;
  const who = isHuman(state) && alone ? "your turn" : mover;
  const cutShort = `Stopped after ${setup.max_moves} moves`;
  byId("status").className = isEnded() ? "" : `seat-${state.player}`;
  byId("status").textContent =
    state.over ? state.status : isEnded() ? cutShort : `${state.status}: ${who}`;
}

/** Show the current position, and start whatever comes next. */
async function settle() {
  const wanted = claimTurn();
  const state = current();
  const watching = !game.seats.includes(HUMAN);
  board.show(state.board, game.moves.at(-1)?.source);
  board.allow(state.player, isHuman(state) && !isEnded() ? state.legal : []);
  board.tag(state.player, {});
  say(state);
  byId("undo").disabled = undoPoint() < 0;
  byId("pause").hidden = !watching || isEnded();
  byId("pause").textContent = paused ? "Resume" : "Pause";
  byId("review").hidden = byId("download").hidden = true;
  if (isEnded()) return finish(wanted);
  if (isHuman(state) || watching) await showAnalysis(wanted);
  if (isHuman(state) || paused) return;
  await rest(watching && byId("analysis").checked ? 1200 : 350);
  if (wanted()) await play({ player: game.seats[state.player] });
}

async function showAnalysis(wanted) {
  const state = current();
  if (!byId("analysis").checked) return;
  const values = await valuesOf(state);
  if (wanted() && byId("analysis").checked) board.tag(state.player, values);
}

async function play(choice) {
  const wanted = claimTurn();
  const before = current();
  board.allow(before.player, []);
  game.busy = true;
  try {
    const move = await askAbout("move", before, choice);
    if (!wanted()) return;
    game.moves.push(move);
    game.states.push(move.state);
    board.tag(before.player, {});
    byId("undo").disabled = undoPoint() < 0;
    byId("told").textContent = move.told.join(" ");
    await board.perform(move, wanted);
  } catch (error) {
    if (wanted() && isHuman(before)) board.allow(before.player, before.legal);
    throw error;
  } finally {
    if (wanted()) game.busy = false;
  }
  if (wanted()) await settle();
}

/** How many moves stay after an undo: all before a human's last one. */
function undoPoint() {
  const before = game.states.slice(0, -1);
  return game.seats.includes(HUMAN) ? before.findLastIndex(isHuman) : before.length - 1;
}

async function undo() {
  const kept = undoPoint();
  if (kept < 0) return;
  game.moves.length = kept;
  game.states.length = kept + 1;
  game.busy = false;
  paused = !game.seats.includes(HUMAN);
  byId("told").textContent = "Undone.";
  await settle();
}

async function finish(wanted) {
  const moves = game.moves.map((move) => move.action);
  const { line } = await askAbout("record", game.states[0], { seats: game.seats, moves });
  if (!wanted()) return;
  byId("download").href = `data:application/jsonl,${encodeURIComponent(line)}`;
  byId("download").hidden = false;
  if (game.seats.includes(HUMAN)) await review(wanted);
}

/** List the human moves that lost stones. The last come first, being the quickest to solve. */
async function review(wanted) {
  const [list, note] = [byId("blunders"), byId("review-note")];
  list.replaceChildren();
  byId("review").hidden = false;
  for (let index = game.moves.length - 1; index >= 0; index--) {
    const [state, move] = [game.states[index], game.moves[index]];
    if (!isHuman(state) || state.legal.length < 2) continue;
    note.textContent = `Checking move ${index + 1}…`;
    const values = await valuesOf(state);
    if (!wanted()) return;
    const [action, best] = Object.entries(values).reduce((a, b) => (b[1].value > a[1].value ? b : a));
    const played = values[move.action];
    const cost = best.value - played.value;
    if (cost < 2) continue; // Exact costs are even, so a 1 is only rounding.
    const margin = ({ value, exact }) => (exact ? "" : "≈ ") + signed(value);
    const button = document.createElement("button");
    button.textContent =
      `Move ${index + 1}: bin ${move.bin} (${margin(played)}) cost ` +
      `${best.exact && played.exact ? "" : "about "}${cost} stones. ` +
      `Better was bin ${move.bin - move.action + Number(action)} (${margin(best)}).`;
    button.onclick = () => {
      board.show(state.board, move.source);
      board.tag(state.player, values);
      byId("told").textContent = `Before move ${index + 1}, when you played bin ${move.bin}.`;
      byId("status").scrollIntoView({ block: "nearest" });
    };
    list.insertBefore(document.createElement("li"), list.firstChild).append(button);
  }
  note.textContent = list.children.length
    ? "Brackets hold final margins; ≈ marks an estimate. Choose a line to see its position."
    : "None found.";
}

async function switchAnalysis() {
  byId("legend").hidden = !byId("analysis").checked;
  if (game.busy || isEnded()) return;
  const mine = turn;
  board.tag(current().player, {});
  await showAnalysis(() => mine === turn);
}

async function switchPause() {
  paused = !paused;
  byId("pause").textContent = paused ? "Resume" : "Pause";
  if (!game.busy) await settle();
}

function onKey(event) {
  if (!game || event.ctrlKey || event.metaKey || event.altKey || event.target.form) return;
  const shortcut = { u: "undo", a: "analysis", n: "new" }[event.key.toLowerCase()];
  const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
  if (shortcut) {
    byId(shortcut).click();
  } else if (/^[1-8]$/.test(event.key) && Number(event.key) <= game.rules.pits) {
    board.pit(current().player, Number(event.key) - 1).click();
  } else if (step) {
    const pits = board.playable().sort((a, b) => a.offsetLeft - b.offsetLeft);
    const at = pits.indexOf(document.activeElement);
    pits.at(at < 0 ? Math.min(step, 0) : (at + step) % pits.length)?.focus();
  }
}

byId("new").onclick = guarded(newGame);
byId("undo").onclick = guarded(undo);
byId("pause").onclick = guarded(switchPause);
byId("analysis").onchange = guarded(switchAnalysis);
byId("settings").onsubmit = guarded((event) => {
  event.preventDefault();
  document.activeElement.blur(); // Hand the keys back to the board.
  return newGame();
});
addEventListener("keydown", onKey);

guarded(async () => {
  setup = await ask("setup", {});
  [form.seat0, form.seat1].forEach((select, seat) => {
    select.append(...setup.players.map((name, place) => new Option(name, place)));
    select.value = setup.seats[seat];
  });
  form.first.value = setup.first;
  for (const [name, value] of Object.entries(setup.rules)) {
    form[name][SWITCHES.includes(name) ? "checked" : "value"] = value;
  }
  byId("legend").hidden = !byId("analysis").checked;
  await newGame();
})();
