// Draws the board and moves stones about as the server tells it to. It knows no rules.
//
// A hole is a pit or a store. Its place is its index in a state's `board`: A's pits, A's store,
// B's pits, and B's store.

import { make, makeButton } from "./dom.js";
import { capitalised, counted, margin, SEAT_NAMES } from "./words.js";

const CLOSED = -1; // In a board, in place of the count of a pit that is out of play.
const HUES = [8, 290, 225, 190, 135, 42];
const GOLDEN_ANGLE = 2.39996; // In radians.
const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");

/** A pause in an animation. Those who ask for reduced motion get none. */
export function wait(ms) {
  return new Promise((done) => setTimeout(done, reducedMotion.matches ? 0 : ms));
}

const stonesIn = (hole) => hole.querySelector(".stones");
const isClosed = (hole) => hole.classList.contains("closed");

/** The time between two dropped stones. It shrinks so that a long move takes a few seconds. */
function msPerStone(drops, hasRelays) {
  const slowest = 230;
  if (hasRelays) return Math.min(slowest, Math.max(35, 6000 / drops));
  return Math.min(slowest, 3000 / drops);
}

export class Board {
  /** `words` are the game's own. `onPick` is given a pit's seat and action. */
  constructor(element, pits, nearSeat, words, onPick) {
    this.element = element;
    this.pits = pits;
    this.nearSeat = nearSeat;
    this.words = words;
    this.stonesMade = 0;
    this.holes = [];
    for (const seat of [0, 1]) {
      for (let action = 0; action < pits; action++) {
        this.holes.push(this.#makePit(seat, action, onPick));
      }
      this.holes.push(this.#makeStore(seat));
    }
    const hadFocus = element.contains(document.activeElement);
    element.style.setProperty("--pits", pits);
    element.replaceChildren(...this.holes);
    if (hadFocus) element.focus({ preventScroll: true });
  }

  #makePit(seat, action, onPick) {
    const bin = seat * this.pits + action + 1;
    const pit = makeButton({ className: "pit" });
    this.#fillHole(pit, seat, action, bin, `Bin ${bin}`);
    pit.append(make("span", { className: "tag" }));
    pit.onclick = (click) => {
      // A double click is one move, though a relay may refill the pit and earn another.
      if (click.detail <= 1) onPick(seat, action);
    };
    return pit;
  }

  #makeStore(seat) {
    const store = make("div", { className: "store", role: "img" });
    this.#fillHole(store, seat, this.pits, SEAT_NAMES[seat], `${SEAT_NAMES[seat]}'s store`);
    return store;
  }

  /** `index` counts along the seat's row, in the direction of sowing, and ends at its store. */
  #fillHole(hole, seat, index, caption, name) {
    const isNear = seat === this.nearSeat;
    hole.classList.add("hole", isNear ? "near" : "far", `seat-${seat}`);
    hole.style.setProperty("--row", isNear ? 2 : 1);
    hole.style.setProperty("--column", isNear ? index + 2 : this.pits + 1 - index);
    hole.dataset.name = name;
    hole.append(
      make("span", { className: "stones" }),
      make("span", { className: "count" }),
      make("span", { className: "bin" }, caption),
    );
  }

  #pit(seat, action) {
    return this.holes[seat * (this.pits + 1) + action];
  }

  /** Show a position at once. `lastSource` is the place last sown from. */
  show(counts, lastSource) {
    this.element.querySelector(".banner")?.remove();
    this.holes.forEach((hole, place) => {
      const stones = stonesIn(hole);
      const count = Math.max(counts[place], 0);
      while (stones.children.length > count) stones.lastChild.remove();
      while (stones.children.length < count) stones.append(this.#makeStone());
      hole.classList.toggle("closed", counts[place] === CLOSED);
      hole.classList.remove("lifted", "captured");
      this.#arrange(hole);
    });
    this.mark(lastSource);
  }

  #makeStone() {
    const stone = make("span", { className: "stone" });
    stone.style.setProperty("--hue", HUES[this.stonesMade % HUES.length]);
    this.stonesMade += 1;
    return stone;
  }

  mark(source) {
    this.holes.forEach((hole, place) => hole.classList.toggle("last", place === source));
  }

  /** Light up the pits that may be played. The board is one Tab stop, at the first of them. */
  allow(seat, actions) {
    const allowed = actions.map((action) => this.#pit(seat, action));
    for (const pit of this.element.querySelectorAll(".pit")) {
      pit.ariaDisabled = String(!allowed.includes(pit));
    }
    const hasFocus = this.holes.includes(document.activeElement);
    this.#setTabStop(hasFocus ? document.activeElement : allowed[0]);
  }

  #setTabStop(stop) {
    for (const pit of this.element.querySelectorAll(".pit")) pit.tabIndex = pit === stop ? 0 : -1;
  }

  /** Focus the next pit that may be played: right or down for a `step` of 1, back for -1. */
  moveFocus(step) {
    const order = (hole) => step * Number(hole.style.getPropertyValue("--column"));
    const playable = this.holes.filter((hole) => hole.ariaDisabled === "false");
    playable.sort((a, b) => order(a) - order(b));
    const focused = this.holes.find((hole) => hole === document.activeElement);
    const next = playable.find((pit) => focused && order(pit) > order(focused)) ?? playable[0];
    if (!next) return;
    this.#setTabStop(next);
    next.focus();
  }

  clearTags() {
    for (const tag of this.element.querySelectorAll(".tag")) {
      tag.textContent = "";
      tag.className = "tag";
    }
    for (const hole of this.holes) this.#label(hole);
  }

  /** Put each move's value on its pit. */
  showTags(seat, values) {
    const best = Math.max(...Object.values(values).map(({ value }) => value));
    for (const [action, { value, exact }] of Object.entries(values)) {
      const pit = this.#pit(seat, Number(action));
      const tag = pit.querySelector(".tag");
      tag.textContent = margin({ value, exact });
      tag.classList.toggle("estimate", !exact);
      tag.classList.toggle("best", value === best);
      this.#label(pit);
    }
  }

  /**
   * Lay the stones on a sunflower spiral, which tightens when the hole is full. Distances are
   * shares of a pit's width. A store is long, so its spiral is stretched.
   */
  #arrange(hole) {
    const stones = [...stonesIn(hole).children];
    const loosest = 0.115;
    const spacing = Math.min(loosest, 0.3 / Math.sqrt(stones.length));
    const isStore = hole.classList.contains("store");
    const stretch = isStore ? Math.min(2.6, 1.3 * (loosest / spacing) ** 2) : 1;
    const twist = this.holes.indexOf(hole) * 1.7; // So that no two holes look alike.
    stones.forEach((stone, index) => {
      const distance = spacing * Math.sqrt(index + 0.45);
      const angle = index * GOLDEN_ANGLE + twist;
      stone.style.setProperty("--x", distance * Math.cos(angle));
      stone.style.setProperty("--y", distance * Math.sin(angle) * stretch);
    });
    hole.querySelector(".count").textContent = isClosed(hole) ? "X" : stones.length;
    this.#label(hole);
  }

  /** For screen readers. */
  #label(hole) {
    const stones = counted(stonesIn(hole).children.length, this.words.stone);
    const parts = [hole.dataset.name, isClosed(hole) ? this.words.closedPit : stones];
    const value = hole.querySelector(".tag")?.textContent;
    if (value) parts.push(`final margin ${value}`);
    hole.ariaLabel = parts.join(", ");
  }

  /** Move one stone between two places, in a flight of `ms`. */
  #carry(from, to, ms) {
    const stone = stonesIn(this.holes[from]).firstChild;
    const before = stone.getBoundingClientRect();
    stonesIn(this.holes[to]).append(stone);
    this.#arrange(this.holes[from]);
    this.#arrange(this.holes[to]);
    if (reducedMotion.matches) return;
    const after = stone.getBoundingClientRect();
    const x = before.x - after.x;
    const y = before.y - after.y;
    const flight = [
      { transform: `translate(${x}px, ${y}px)`, zIndex: 3 },
      { transform: `translate(${x / 2}px, ${y / 2 - 18}px) scale(1.5)`, zIndex: 3 },
      { transform: "none", zIndex: 3 },
    ];
    stone.animate(flight, { duration: ms, easing: "ease-in-out" });
  }

  async announce(text) {
    const banner = make("div", { className: "banner" }, text);
    this.element.append(banner);
    await wait(800);
    banner.remove();
  }

  /** Act a move out, until `signal` is aborted. An event is [kind, place, stones, store]. */
  async animate(move, signal) {
    this.mark(move.source);
    const countOf = (wanted) => move.events.filter(([kind]) => kind === wanted).length;
    const hasRelays = countOf("lift") > 1;
    const pace = msPerStone(countOf("drop"), hasRelays);
    const hand = []; // The place of each lifted stone. It stays on show there until it is dropped.
    let captures = []; // Those that follow each other are shown together.
    for (const [index, event] of move.events.entries()) {
      const [kind, place, stones, store] = event;
      if (kind === "lift") {
        hand.push(...Array(stones).fill(place));
        if (index > 0) await this.#showRelay(place, pace, signal);
        else if (hasRelays) this.#markLifted(place);
      } else if (kind === "drop") {
        const flight = Math.min(380, 5 * pace);
        for (const from of hand.splice(0, stones)) this.#carry(from, place, flight);
        await wait(pace);
        if (isClosed(this.holes[place])) await this.#passOn(place, stones, store, flight, signal);
      } else if (kind === "close") {
        this.holes[place].classList.add("closed");
        this.#arrange(this.holes[place]);
        await this.announce(`${capitalised(this.words.closedPit)}!`);
      } else {
        captures.push(event);
        const [nextKind] = move.events[index + 1] ?? [];
        if (nextKind === "capture") continue;
        await this.#collect(captures, "Capture!", signal);
        captures = [];
      }
      if (signal.aborted) return;
    }
    this.#markLifted(null);
    if (move.spared) await this.announce("No capture!");
    if (move.sweeps.length > 0) await this.#collect(move.sweeps, "Final sweep", signal);
    await wait(250);
  }

  /** From a closed pit to a store, once they have landed. */
  async #passOn(place, stones, store, flight, signal) {
    await wait(flight / 2);
    if (signal.aborted) return;
    for (let stone = 0; stone < stones; stone++) this.#carry(place, store, flight);
  }

  async #showRelay(place, pace, signal) {
    await wait(pace + 100); // Let the last stone land.
    if (!signal.aborted) this.#markLifted(place);
    await wait(pace + 100);
  }

  #markLifted(lifted) {
    this.holes.forEach((hole, place) => hole.classList.toggle("lifted", place === lifted));
  }

  async #collect(captures, banner, signal) {
    await wait(250);
    if (signal.aborted) return;
    this.#markLifted(null);
    for (const [, from] of captures) this.holes[from].classList.add("captured");
    await this.announce(banner);
    if (signal.aborted) return;
    for (const [, from, stones, store] of captures) {
      this.holes[from].classList.remove("captured");
      for (let stone = 0; stone < stones; stone++) this.#carry(from, store, 600);
    }
    await wait(400);
  }
}
