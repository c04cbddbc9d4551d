// Starts the page, and connects its controls: the ways in which a game comes to the table.

import { byId } from "./dom.js";
import { Game, HUMAN } from "./game.js";
import { onKey } from "./keys.js";
import { listEarlierGames, listRecords, saveAsOgn } from "./library.js";
import { attempt, clearNotes, note } from "./messages.js";
import { ask, Latest } from "./server.js";
import * as settings from "./settings.js";
import * as shelf from "./shelf.js";
import * as table from "./table.js";

const arrivals = new Latest();

/** `fetchGame` gives a game and the notes about it. Until it has, the game on the table stays. */
function bring(job, fetchGame) {
  return attempt(job, async () => {
    const signal = arrivals.next();
    await settings.refresh();
    const [game, notes] = await fetchGame(signal);
    clearNotes();
    notes.forEach(note);
    settings.showRules(game.rules, game.states[0].player);
    table.sitDown(game);
    listEarlierGames(table.game, resume);
    scrollTo(0, 0);
  });
}

function newGame() {
  const { game } = table;
  const question = "Leave this unfinished game? It will stay under “Earlier games”.";
  if (game?.moves.length && !game.isOver && !game.isFromFile && !confirm(question)) return;
  bring("start the game", async (signal) => {
    const started = await ask("start", settings.chosenStart(), signal);
    return [new Game(started, started.names), started.notes];
  });
}

/** Seat the players of a stored game. A person takes the place of one who cannot play here. */
async function seat(game, signal, notes = []) {
  for (const [seat, name] of [...game.players].entries()) {
    try {
      const seated = await ask("seat", { rules: game.rules, names: [name, HUMAN] }, signal);
      game.players[seat] = seated.names[0];
      notes.push(...seated.notes);
    } catch (error) {
      signal.throwIfAborted();
      game.players[seat] = HUMAN;
      const cause = settings.isOffered(name) ? error.message : `This server does not offer ${name}`;
      notes.push(`${cause}. If you play on, you move for ${"AB"[seat]}, or choose a player below.`);
    }
  }
  settings.showPlayers(game.players);
  return [game, notes];
}

function resume(saved) {
  bring("open the game", async (signal) => {
    return seat(await Game.restore({ ...saved, id: shelf.idOf(saved) }, signal), signal);
  });
}

function openRecord(fetchRecord) {
  bring("open the game", async (signal) => {
    const opened = await ask("open", { record: await fetchRecord() }, signal);
    const game = new Game(opened, [...opened.record.players]);
    Object.assign(game, { at: 0, paused: true, isFromFile: true });
    return seat(game, signal, opened.notes);
  });
}

function changePlayers() {
  bring("change the players", async (signal) => {
    const { game } = table;
    const request = { rules: game.rules, names: settings.chosenPlayers() };
    const { names, notes } = await ask("seat", request, signal);
    return [Object.assign(game, { players: names, paused: false }), notes];
  });
}

function openFile({ target }) {
  const [file] = target.files;
  target.value = ""; // So that the same file can be chosen again.
  attempt("open the file", () => listRecords(file, openRecord));
}

const atTheTable = {
  undo: table.undo,
  pause: table.switchPause,
  first: () => table.goTo(0),
  back: () => table.goTo(table.game.at - 1),
  forward: () => table.goTo(table.game.at + 1),
  last: () => table.goTo(Infinity),
  "play-on": table.playOn,
  "ask-review": table.showReview,
  analysis: table.showAnalysis,
  "change-players": changePlayers,
  "download-ogn": () => attempt("save the game", () => saveAsOgn(table.game)),
};
for (const [id, handler] of Object.entries(atTheTable)) {
  byId(id).addEventListener("click", () => table.game && handler());
}
byId("new").onclick = newGame;
byId("open").onclick = () => byId("record-file").click();
byId("record-file").onchange = openFile;
byId("earlier").ontoggle = () => listEarlierGames(table.game, resume);
byId("settings").onsubmit = (event) => {
  event.preventDefault();
  document.activeElement.blur(); // Hand the keys back to the board.
  newGame();
};
addEventListener("keydown", onKey);

attempt("start the game", async () => {
  await settings.refresh();
  const saved = shelf.tabsGame();
  if (saved) resume(saved);
  else newGame();
});
