// The ways in which a game, or other players, come to the table.

import { Game, HUMAN } from "./game.js";
import { attempt, clearMessages, note } from "./messages.js";
import { ask, LatestJob } from "./server.js";
import * as settings from "./settings.js";
import { isOffered, labelOf, lastHolder } from "./setup.js";
import * as shelf from "./shelf.js";
import * as table from "./table.js";
import { SEAT_NAMES } from "./words.js";

const arrival = new LatestJob();

/** `fetchGame` gives a game and the notes about it. Until it has, the game on the table stays. */
function bring(job, fetchGame) {
  return attempt(job, async () => {
    const signal = arrival.restart();
    await settings.refresh();
    const { game, notes } = await fetchGame(signal);
    clearMessages();
    for (const text of [...(game.forfeit?.told ?? []), ...notes]) note(text);
    table.sitDown(game);
  });
}

/** Asks first, if the game on the table is under way. */
export function mayLeaveGame() {
  const { game } = table;
  if (!game || game.moves.length === 0 || game.isOver || game.isFromFile) return true;
  return confirm("Leave this unfinished game? It will stay under “Earlier games”.");
}

export function startGame() {
  return bring("start the game", async (signal) => {
    const started = await ask("start", settings.chosenStart(), signal);
    return { game: new Game(started, started.names), notes: started.notes };
  });
}

/** Go on with a game that the browser has kept. */
export function resumeGame(saved) {
  return bring("open the game", async (signal) => {
    const game = await Game.restore({ ...saved, id: shelf.idOf(saved) }, signal);
    return seatStoredPlayers(game, signal);
  });
}

/** Look at a file's game, from its start. */
export function viewGame(fetchRecord, placeInFile) {
  return bring(`open game ${placeInFile.number}`, async (signal) => {
    const opened = await ask("open", { record: await fetchRecord() }, signal);
    const game = new Game(opened, [...opened.record.players]);
    game.at = 0;
    game.paused = true;
    game.isFromFile = true;
    game.placeInFile = placeInFile;
    return seatStoredPlayers(game, signal);
  });
}

/** A person takes the place of a player who cannot play here. */
async function seatStoredPlayers(game, signal) {
  const names = game.isBeingViewed ? game.original.players : game.players;
  const notes = [];
  for (const [seat, name] of names.map(lastHolder).entries()) {
    try {
      const seated = await ask("seat", { rules: game.rules, names: [name, HUMAN] }, signal);
      game.players[seat] = seated.names[0];
      notes.push(...seated.notes);
    } catch (error) {
      signal.throwIfAborted();
      game.players[seat] = HUMAN;
      const cause = isOffered(name) ? error.message : `“${name}” is not in the menu here`;
      notes.push(`${cause}. So you move for ${SEAT_NAMES[seat]}, unless you change the settings.`);
    }
  }
  if (!game.isBeingViewed) return { game, notes };
  game.notesForPlay = notes; // They do not concern someone who only looks.
  return { game, notes: [] };
}

/** Seat other players in the game on the table, and then call `onSeated`. */
function changePlayers(names, onSeated) {
  return attempt("change the players", async () => {
    const signal = arrival.restart();
    await settings.refresh();
    const seated = await ask("seat", { rules: table.game.rules, names }, signal);
    clearMessages();
    for (const text of seated.notes) note(text);
    table.seatPlayers(seated.names);
    onSeated(seated.names.map(labelOf));
  });
}

/** The form's players play on from the position on show. */
export function useChosenPlayers() {
  return changePlayers(settings.chosenPlayers(), ([first, second]) => {
    if (table.game.wouldBranch) table.playOn();
    else note(`From now on ${first} plays A, and ${second} plays B.`, { isPassing: true });
  });
}

/** The agent with this name is the person's opponent, in this game and in the next. */
export function chooseOpponent(name) {
  const opponentSeat = 1 - table.game.loneHumanSeat;
  const names = table.game.players.with(opponentSeat, name);
  return changePlayers(names, (labels) => {
    settings.showPlayers(names);
    const when = table.game.isOver ? "In the next game" : "From the next move";
    note(`${when}, your opponent is ${labels[opponentSeat]}.`, { isPassing: true });
  });
}
