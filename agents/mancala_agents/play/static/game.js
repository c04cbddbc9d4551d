// One game: its moves, who made them, and which position is on show.

import { ask } from "./server.js";

export const HUMAN = "human";
export const AND = " and "; // Joins the names of all who held a seat.

export class Game {
  /** `opened` is the server's account of a record. `players` are the names that play on. */
  constructor(opened, players) {
    const { record, rules, stone, state, moves, fitsOgn } = opened;
    Object.assign(this, { rules, stone, moves, players, fitsOgn, header: record });
    this.words = opened.words;
    this.forfeit = opened.forfeit; // It holds for as long as the moves are the record's.
    this.states = [state, ...moves.map((move) => move.state)];
    moves.forEach((move, index) => (move.by = record.players[this.states[index].player]));
    this.at = moves.length; // How many moves led to the position on show.
    this.paused = false;
    this.id = null; // Of its copy on the shelf, which the next move replaces.
    this.isFromFile = false; // Whether a file holds all its moves, so that the shelf need not.
    this.ending = { recorded: null }; // What the server has recorded. A branch gets its own.
    this.owesRecord = false; // Whether it ended here, and the server has not recorded that yet.
  }

  /** The inverse of `saved`. */
  static async restore(saved, signal) {
    const { record, by, players, at, paused, recorded, owesRecord, id, isFromFile } = saved;
    const game = new Game(await ask("open", { record }, signal), players);
    game.moves.forEach((move, index) => (move.by = by[index]));
    return Object.assign(game, { at, paused, ending: { recorded }, owesRecord, id, isFromFile });
  }

  saved() {
    const { players, at, paused, ending, owesRecord, id, isFromFile } = this;
    const by = this.moves.map((move) => move.by);
    return { record: this.record(), by, players, at, paused, ...ending, owesRecord, id, isFromFile };
  }

  /** The game in the format of `--record`. A seat names all who moved for it, the latest last. */
  record() {
    const players = [0, 1].map((seat) => {
      const own = this.moves.filter((_, index) => this.states[index].player === seat);
      const names = own.flatMap((move) => move.by.split(AND));
      const held = [...new Set(names.reverse())].reverse().join(AND);
      return this.isFromFile ? this.header.players[seat] : held || this.players[seat];
    });
    const { result, ending } = this.forfeit ? this.header : this.states.at(-1);
    return { ...this.header, players, moves: this.actions(), ending, result };
  }

  get state() {
    return this.states[this.at];
  }

  get isOver() {
    return this.states.at(-1).over;
  }

  get isAtEnd() {
    return this.at === this.moves.length;
  }

  isHuman(state) {
    return this.players[state.player] === HUMAN;
  }

  actions(count = this.moves.length) {
    return this.moves.slice(0, count).map((move) => move.action);
  }

  bin(state, action) {
    return state.player * this.rules.pits + action + 1;
  }

  /** Ask about the position after `count` moves. They all go along, for the repetition rule. */
  ask(call, count, more, signal) {
    const game = { rules: this.rules, position: this.states[0].position, moves: this.actions(count) };
    return ask(call, { ...game, ...more }, signal);
  }

  async values(count, signal) {
    const state = this.states[count];
    return (state.values ??= (await this.ask("analyse", count, {}, signal)).values);
  }

  add(move) {
    this.moves.push({ ...move, by: this.players[this.state.player] });
    this.states.push(move.state);
    this.at = this.moves.length;
    this.owesRecord = this.isOver;
    this.isFromFile = false;
    this.forfeit = null;
  }

  keep(count) {
    this.moves.length = this.at = count;
    this.states.length = count + 1;
    this.owesRecord = false;
    this.forfeit = null;
  }

  /** How many moves came before a human's last one, up to the position on show. Negative if none. */
  undoPoint() {
    const before = this.states.slice(0, this.at);
    if (!this.players.includes(HUMAN)) return before.length - 1;
    return before.findLastIndex((state) => this.isHuman(state));
  }
}
