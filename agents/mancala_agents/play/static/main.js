// Starts the page, and connects its controls: the ways in which a game comes to the table.

import { restoreChoices } from "./choices.js";
import { byId } from "./dom.js";
import { Game, HUMAN } from "./game.js";
import { onKey, onKeyUp } from "./keys.js";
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
    table.sitDown(game);
    if (document.activeElement.form) document.activeElement.blur(); // Hand the digits back.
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
async function seat(game, signal) {
  const notes = [...(game.forfeit?.told ?? [])];
  for (const [seat, name] of game.players.map(settings.lastHolder).entries()) {
    try {
      const seated = await ask("seat", { rules: game.rules, names: [name, HUMAN] }, signal);
      game.players[seat] = seated.names[0];
      notes.push(...seated.notes);
    } catch (error) {
      signal.throwIfAborted();
      game.players[seat] = HUMAN;
      const cause = settings.isOffered(name) ? error.message : `“${name}” is not in the menu here`;
      notes.push(`${cause}. If you play on, you move for ${"AB"[seat]}, or choose a player below.`);
    }
  }
  return [game, notes];
}

function resume(saved) {
  return bring("open the game", async (signal) => {
    return seat(await Game.restore({ ...saved, id: shelf.idOf(saved) }, signal), signal);
  });
}

function openRecord(fetchRecord) {
  bring("open the game", async (signal) => {
    const opened = await ask("open", { record: await fetchRecord() }, signal);
    const game = new Game(opened, [...opened.record.players]);
    Object.assign(game, { at: 0, paused: true, isFromFile: true });
    return seat(game, signal);
  });
}

function changePlayers() {
  bring("change the players", async (signal) => {
    const { game } = table;
    const request = { rules: game.rules, names: settings.chosenPlayers() };
    const { names, notes } = await ask("seat", request, signal);
    return [Object.assign(game, { players: names, paused: Boolean(game.forfeit) }), notes];
  });
}

function showShelf() {
  listEarlierGames(table.game, resume);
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
byId("show-rules").onclick = () => {
  byId("rules").open = true;
  byId("rules").scrollIntoView({ block: "nearest" });
};
byId("earlier").ontoggle = showShelf;
shelf.watch(showShelf);
byId("settings").onsubmit = (event) => {
  event.preventDefault();
  newGame();
};
addEventListener("keydown", onKey);
addEventListener("keyup", onKeyUp);

attempt("start the game", async () => {
  await settings.refresh();
  const wasReviewing = restoreChoices();
  const saved = shelf.tabsGame();
  if (!saved) return newGame();
  await resume(saved);
  if (wasReviewing && table.game && !table.game.isOver) table.showReview();
});
