// One game: its moves, who made them, and which position is on show.
//
// A state and a move are as `api.py` describes them. To each move we add `before`, the state in
// which it was played, and `by`, the name of its player.

import { ask } from "./server.js";

export const HUMAN = "human";
export const AND = " and "; // Joins the names of all who held a seat.

export class Game {
  /** `opened` is the server's account of a record. `players` are the names that play on. */
  constructor(opened, players) {
    this.original = opened.record;
    this.rules = opened.rules;
    this.howToPlay = opened.howToPlay; // For each seat.
    this.words = opened.words; // The game's own, for a `stone` and a `closedPit`.
    this.fitsOgn = opened.fitsOgn;
    this.start = opened.state;
    this.originalForfeit = opened.forfeit;
    this.players = players;

    this.allMoves = []; // Undone moves too, until another move takes their place.
    for (const move of opened.moves) {
      const before = this.stateAfter(this.allMoves.length);
      this.allMoves.push({ ...move, before, by: opened.record.players[before.player] });
    }
    this.undoPoints = []; // For each Undo that can be redone, how many moves it left.
    this.at = this.allMoves.length; // How many moves led to the position on show.
    this.paused = false;
    this.time = Date.now(); // When its moves last changed.

    this.id = null; // Of its copy on the shelf.
    this.isFromFile = false; // Whether a file holds all its moves, so that the shelf need not.
    this.placeInFile = null; // The file's id and the game's number, until someone plays on.
    this.notesForPlay = []; // What to say about its players if someone does play on.
    this.ending = { recorded: null }; // What the server has recorded. A branch gets its own.
    this.owesRecord = false; // Whether it ended here, and the server has not recorded that yet.
  }

  /** The inverse of `saved` and of `savedForTab`. */
  static async restore(saved, signal) {
    const opened = await ask("open", { record: saved.record }, signal);
    const game = new Game(opened, [...saved.players]);
    for (const [index, move] of game.allMoves.entries()) move.by = saved.by[index];
    game.at = saved.at;
    game.paused = saved.paused;
    game.time = saved.time;
    game.id = saved.id;
    game.isFromFile = saved.isFromFile ?? false;
    game.ending = { recorded: saved.recorded };
    game.owesRecord = saved.owesRecord;
    game.undoPoints = saved.undoPoints ?? [];
    game.placeInFile = saved.placeInFile ?? null;
    return game;
  }

  /** The whole game, with any moves that are undone. Browsers store this as version 1. */
  saved() {
    return {
      record: this.record(this.allMoves),
      by: this.allMoves.map((move) => move.by),
      players: this.players,
      at: this.at,
      paused: this.paused,
      time: this.time,
      id: this.id,
      isFromFile: this.isFromFile,
      recorded: this.ending.recorded,
      owesRecord: this.owesRecord,
    };
  }

  /** With what only a reload needs. */
  savedForTab() {
    return { ...this.saved(), undoPoints: this.undoPoints, placeInFile: this.placeInFile };
  }

  /** The game in the format of `--record`. */
  record(moves = this.moves) {
    const endsInForfeit = this.originalForfeit && moves.length === this.allMoves.length;
    const { result, ending } = endsInForfeit ? this.original : this.stateAfter(moves.length);
    const players = [0, 1].map((seat) => this.#recordedName(seat, moves));
    return { ...this.original, players, moves: moves.map((move) => move.action), ending, result };
  }

  /** All who moved for a seat, the latest last. */
  #recordedName(seat, moves) {
    if (this.isFromFile) return this.original.players[seat];
    const own = moves.filter((move) => move.before.player === seat);
    if (own.length === 0) return this.players[seat];
    const names = own.flatMap((move) => move.by.split(AND));
    return names.filter((name, index) => names.lastIndexOf(name) === index).join(AND);
  }

  /** The moves that stand. */
  get moves() {
    return this.allMoves.slice(0, this.undoPoints.at(-1));
  }

  get state() {
    return this.stateAfter(this.at);
  }

  get forfeit() {
    return this.canRedo ? null : this.originalForfeit;
  }

  get isOver() {
    return this.stateAfter(this.moves.length).over;
  }

  get isAtEnd() {
    return this.at === this.moves.length;
  }

  /** Whether a move from the position on show would begin another game. */
  get wouldBranch() {
    return !this.isAtEnd || Boolean(this.forfeit);
  }

  /** Whether it is a file's game that is only being looked at. */
  get isBeingViewed() {
    return this.isFromFile && this.paused;
  }

  get canRedo() {
    return this.undoPoints.length > 0;
  }

  /** The seat of the one person who plays against an agent, or else null. */
  get loneHumanSeat() {
    const seats = [0, 1].filter((seat) => this.players[seat] === HUMAN);
    return seats.length === 1 ? seats[0] : null;
  }

  /** The seat on the viewer's side of the board. */
  get nearSeat() {
    const [first, second] = this.isBeingViewed ? this.original.players : this.players;
    return first !== HUMAN && second === HUMAN ? 1 : 0;
  }

  stateAfter(count) {
    return count === 0 ? this.start : this.allMoves[count - 1].state;
  }

  isHuman(state) {
    return this.players[state.player] === HUMAN;
  }

  bin(seat, action) {
    return seat * this.rules.pits + action + 1;
  }

  /** Ask about the position after `count` moves. They all go along, for the repetition rule. */
  ask(call, count, more, signal) {
    const moves = this.allMoves.slice(0, count).map((move) => move.action);
    return ask(call, { rules: this.rules, position: this.start.position, moves, ...more }, signal);
  }

  /** The value of each move in the position after `count` moves. Its state keeps them. */
  async values(count, signal) {
    const state = this.stateAfter(count);
    state.values ??= (await this.ask("analyse", count, {}, signal)).values;
    return state.values;
  }

  /** Play a move in the position on show. */
  add(move) {
    const before = this.state;
    this.#cutAtPositionOnShow();
    this.allMoves.push({ ...move, before, by: this.players[before.player] });
    this.at = this.allMoves.length;
    this.owesRecord = this.isOver;
    this.isFromFile = false;
  }

  /** Become a new game, with the moves up to the position on show. */
  branch() {
    this.#cutAtPositionOnShow();
    this.id = null;
    this.ending = { recorded: null };
    this.owesRecord = false;
  }

  #cutAtPositionOnShow() {
    this.allMoves = this.allMoves.slice(0, this.at);
    this.undoPoints = [];
    this.originalForfeit = null;
    this.placeInFile = null;
    this.time = Date.now();
  }

  /** How many moves came before a person's last one, up to the position on show. -1 if none. */
  undoPoint() {
    if (!this.players.includes(HUMAN)) return this.at - 1;
    return this.allMoves.slice(0, this.at).findLastIndex((move) => this.isHuman(move.before));
  }

  undo() {
    this.undoPoints.push(this.undoPoint());
    this.at = this.moves.length;
  }

  redo() {
    this.undoPoints.pop();
    this.at = this.moves.length;
  }
}
