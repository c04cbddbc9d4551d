// Draws the board and moves stones about as the server tells it to. It knows no rules.

import { counted, make, margin } from "./dom.js";

const HUES = [8, 42, 135, 190, 225, 290];
const calm = matchMedia("(prefers-reduced-motion: reduce)");

export const rest = (ms) => new Promise((done) => setTimeout(done, calm.matches ? 0 : ms));

function add(tag, className, parent) {
  return parent.appendChild(make(tag, { className }));
}

export class Board {
  /** `near` is the seat drawn on the viewer's side, and `stone` the game's word for a piece. */
  constructor(element, pits, near, stone, onPick) {
    Object.assign(this, { element, pits, stone, holes: [], made: 0 });
    element.replaceChildren();
    element.style.setProperty("--pits", pits);
    for (const seat of [0, 1]) {
      for (let place = 0; place <= pits; place++) {
        const isStore = place === pits;
        const side = seat === near ? "near" : "far";
        const kind = isStore ? "store" : "pit";
        const hole = add(isStore ? "div" : "button", `hole ${kind} ${side} seat-${seat}`, element);
        hole.style.setProperty("--row", seat === near ? 2 : 1);
        hole.style.setProperty("--column", seat === near ? place + 2 : pits + 1 - place);
        add("span", "stones", hole);
        add("span", "count", hole);
        const number = seat * pits + place + 1;
        add("span", "bin", hole).textContent = isStore ? "AB"[seat] : number;
        hole.dataset.name = isStore ? `${"AB"[seat]}'s store` : `Bin ${number}`;
        if (isStore) {
          hole.role = "img";
        } else {
          add("span", "tag", hole);
          // A double click is one move, though a relay may refill the pit and earn another.
          hole.onclick = ({ detail }) => detail > 1 || onPick(seat, place);
        }
        this.holes.push(hole);
      }
    }
  }

  pit(seat, action) {
    return this.holes[seat * (this.pits + 1) + action];
  }

  playable() {
    return this.holes.filter((hole) => hole.ariaDisabled === "false");
  }

  /** Show a position at once. `lastSource` is the place last sown from. */
  show(counts, lastSource) {
    this.element.querySelector(".banner")?.remove();
    this.holes.forEach((hole, place) => {
      const stones = hole.firstChild;
      while (stones.children.length > counts[place]) stones.lastChild.remove();
      while (stones.children.length < counts[place]) {
        add("span", "stone", stones).style.setProperty("--hue", HUES[(this.made++ * 5) % 6]);
      }
      hole.classList.remove("lifted", "captured");
      this.arrange(hole);
    });
    this.mark(lastSource);
  }

  mark(source) {
    this.holes.forEach((hole, place) => hole.classList.toggle("last", place === source));
  }

  allow(seat, actions) {
    for (const hole of this.element.querySelectorAll(".pit")) {
      hole.ariaDisabled = "true";
      hole.tabIndex = -1;
    }
    for (const action of actions) {
      Object.assign(this.pit(seat, action), { ariaDisabled: "false", tabIndex: 0 });
    }
  }

  tag(seat, values) {
    for (const tag of this.element.querySelectorAll(".tag")) tag.textContent = "";
    const best = Math.max(...Object.values(values).map(({ value }) => value));
    for (const [action, { value, exact }] of Object.entries(values)) {
      const tag = this.pit(seat, Number(action)).querySelector(".tag");
      tag.textContent = margin({ value, exact });
      tag.className = `tag${exact ? "" : " estimate"}${value === best ? " best" : ""}`;
    }
    this.holes.forEach((hole) => this.label(hole));
  }

  /** Lay the stones on a sunflower spiral, which tightens when the hole is full. */
  arrange(hole) {
    const stones = [...hole.firstChild.children];
    const isStore = hole.classList.contains("store");
    const spread = Math.min(0.115, 0.3 / Math.sqrt(stones.length));
    const stretch = isStore ? Math.min(2.6, 1.3 * (0.115 / spread) ** 2) : 1;
    const twist = this.holes.indexOf(hole) * 1.7;
    stones.forEach((stone, index) => {
      const distance = spread * Math.sqrt(index + 0.45);
      stone.style.setProperty("--x", distance * Math.cos(index * 2.39996 + twist));
      stone.style.setProperty("--y", distance * Math.sin(index * 2.39996 + twist) * stretch);
    });
    hole.querySelector(".count").textContent = stones.length;
    this.label(hole);
  }

  label(hole) {
    const value = hole.querySelector(".tag")?.textContent;
    const stones = counted(hole.firstChild.children.length, this.stone);
    hole.ariaLabel = `${hole.dataset.name}, ${stones}${value ? `, final margin ${value}` : ""}`;
  }

  carry(from, to, ms) {
    const stone = this.holes[from].firstChild.firstChild;
    const before = stone.getBoundingClientRect();
    this.holes[to].firstChild.append(stone);
    this.arrange(this.holes[from]);
    this.arrange(this.holes[to]);
    if (calm.matches) return;
    const after = stone.getBoundingClientRect();
    const [x, y] = [before.x - after.x, before.y - after.y];
    const flight = [
      { transform: `translate(${x}px, ${y}px)`, zIndex: 3 },
      { transform: `translate(${x / 2}px, ${y / 2 - 18}px) scale(1.5)`, zIndex: 3 },
      { transform: "none", zIndex: 3 },
    ];
    stone.animate(flight, { duration: ms, easing: "ease-in-out" });
  }

  async announce(text) {
    const banner = add("div", "banner", this.element);
    banner.textContent = text;
    await rest(800);
    banner.remove();
  }

  /** Act a move out, for as long as `wanted()` holds. An event is [kind, place, stones, store]. */
  async perform(move, wanted) {
    this.mark(move.source);
    const count = (wantedKind) => move.events.filter(([kind]) => kind === wantedKind).length;
    const relays = count("lift") > 1;
    const pace = Math.min(230, Math.max(relays ? 35 : 0, (relays ? 6000 : 3000) / count("drop")));
    const hand = []; // Lifted stones stay on show in their pit, until each is dropped.
    let captures = [];
    for (const [index, event] of move.events.entries()) {
      const [kind, place, stones] = event;
      if (kind === "lift") {
        hand.push(...Array(stones).fill(place));
        if (index) await rest(pace + 100); // Let the last stone land.
        if (relays && wanted()) this.markLifted(place);
        if (index) await rest(pace + 100);
      } else if (kind === "drop") {
        for (const from of hand.splice(0, stones)) this.carry(from, place, Math.min(380, 5 * pace));
        await rest(pace);
      } else {
        captures.push(event);
        if (move.events[index + 1]?.[0] === "capture") continue;
        await this.collect(captures, "Capture!", wanted);
        captures = [];
      }
      if (!wanted()) return;
    }
    this.markLifted();
    if (move.spared) await this.announce("No capture!");
    if (move.sweeps.length) await this.collect(move.sweeps, "Final sweep", wanted);
    await rest(250);
  }

  markLifted(place) {
    this.holes.forEach((hole, at) => hole.classList.toggle("lifted", at === place));
  }

  async collect(captures, text, wanted) {
    await rest(250);
    if (!wanted()) return;
    this.markLifted();
    for (const [, from] of captures) this.holes[from].classList.add("captured");
    await this.announce(text);
    if (!wanted()) return;
    for (const [, from, stones, store] of captures) {
      this.holes[from].classList.remove("captured");
      for (let stone = 0; stone < stones; stone++) this.carry(from, store, 600);
    }
    await rest(400);
  }
}
