// What the server offers: its players, levels and games, and how to name them to people.

import { AND } from "./game.js";
import { ask } from "./server.js";
import { capitalised, counted } from "./words.js";

const TRUTHS = { true: "yes", false: "no" };

/** The answer of `Api.setup`. */
export let setup = { names: [], players: [], levels: {} };

/** Ask again, since a restarted server may offer other things. */
export async function refreshSetup() {
  setup = await ask("setup", {});
}

/** Differs between two servers that were started differently. */
export const fingerprint = () => JSON.stringify(setup);

export const isOffered = (name) => setup.names.includes(name);

/** The menu's label for a player, or for all who held a seat. */
export function labelOf(name) {
  const label = (each) => setup.players[setup.names.indexOf(each)] ?? each;
  return isOffered(name) ? label(name) : name.split(AND).map(label).join(AND);
}

/** Of all who held a seat, the one who held it last. A name may itself have an "and" in it. */
export function lastHolder(names) {
  const parts = names.split(AND);
  const endings = parts.map((_, index) => parts.slice(index).join(AND));
  return endings.find(isOffered) ?? parts.at(-1);
}

/** For people, from the text that `--rules` takes. */
export function describeRules(text) {
  const pairs = Object.fromEntries(text.split(",").map((pair) => pair.split("=")));
  const defaultGame = Object.keys(setup.games)[0];
  const { game = defaultGame, pits, stones, ...options } = pairs;
  const parts = [capitalised(game)];
  if (pits && stones) {
    const stone = setup.games[game]?.stone ?? "stone";
    parts.push(`${counted(Number(pits), "pit")} of ${counted(Number(stones), stone)}`);
  }
  for (const [name, value] of Object.entries(options)) {
    parts.push(`${name.replaceAll("_", " ")}: ${TRUTHS[value] ?? value}`);
  }
  return parts.join(", ");
}
