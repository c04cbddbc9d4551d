// The form of players and rules. Only the person changes it: it is their next game.
// The server says which games there are, and each one's options.

import { byId, capitalised, counted, make } from "./dom.js";
import { AND } from "./game.js";
import { ask } from "./server.js";

const WORDING = {
  empty_capture: "Capture even if the facing pit is empty",
  capturer_stays: "The capturing stone stays in its pit",
  leftovers: "Leftovers go to the",
  free_turns: "Ending in your store earns a free turn",
  sow_store: "Sow into your own store",
  ends: "The game ends on an empty row of",
};
const CHOICES = { ends: { either: "either side", mover: "the mover" } };
const inWords = (name) => capitalised(name.replaceAll("_", " "));
const form = byId("settings").elements;
const seats = [form.seat0, form.seat1];
let setup = { names: [], players: [] };
let usualBoard; // Of the game in the form.

export const isOffered = (name) => setup.names.includes(name);
export const fingerprint = () => JSON.stringify(setup);
export const chosenPlayers = () => seats.map((select) => select.value);

export function labelOf(name) {
  const label = (each) => setup.players[setup.names.indexOf(each)] ?? each;
  return isOffered(name) ? label(name) : name.split(AND).map(label).join(AND);
}

/** Of all who held a seat, the one who held it last. A name may itself have an "and" in it. */
export function lastHolder(name) {
  const parts = name.split(AND);
  return parts.map((_, at) => parts.slice(at).join(AND)).find(isOffered) ?? parts.at(-1);
}

/** For people, from the text that `--rules` takes. */
export function describeRules(text) {
  const pairs = Object.fromEntries(text.split(",").map((pair) => pair.split("=")));
  const { game = Object.keys(setup.games)[0], pits, stones, ...options } = pairs;
  const stone = setup.games[game]?.stone ?? "stone";
  const board = pits && stones && `${counted(+pits, "pit")} of ${counted(+stones, stone)}`;
  const varied = Object.entries(options).map(([name, value]) => {
    return `${name.replaceAll("_", " ")}: ${{ true: "yes", false: "no" }[value] ?? value}`;
  });
  return [capitalised(game), board, ...varied].filter(Boolean).join(", ");
}

/** Fetch the menu, which a restarted server may have changed. Choices that it still has stay. */
export async function refresh() {
  setup = await ask("setup", {});
  const chosen = chosenPlayers();
  for (const select of seats) {
    select.replaceChildren(...setup.names.map((name) => new Option(labelOf(name), name)));
  }
  showPlayers(chosen);
  if (form.game.length) return;
  form.game.append(...Object.keys(setup.games).map((name) => new Option(capitalised(name), name)));
  showRules(setup.rules, setup.first);
}

function showPlayers(names) {
  seats.forEach((select, seat) => {
    select.value = isOffered(names[seat]) ? names[seat] : setup.names[setup.seats[seat]];
  });
}

function showRules(rules, first) {
  for (const name of ["game", "pits", "stones"]) form[name].value = rules[name];
  form.first.value = first;
  showOptions(rules);
}

function showOptions(values = {}) {
  const { stone, board, options } = setup.games[form.game.value];
  usualBoard = board;
  byId("stones-word").textContent = capitalised(`${stone}s a pit`);
  const controls = Object.entries(options).map(([name, choices]) => {
    const [value, text] = [values[name] ?? choices[0], WORDING[name] ?? inWords(name)];
    if (typeof value === "boolean") {
      return make("label", {}, make("input", { name, type: "checkbox", checked: value }), text);
    }
    const items = choices.map((choice) => new Option(CHOICES[name]?.[choice] ?? choice, choice));
    const select = make("select", { name }, ...items);
    select.value = value;
    return make("label", {}, text, select);
  });
  byId("options").replaceChildren(make("legend", {}, "Variations"), ...controls);
  byId("options").hidden = !controls.length;
}

export function chosenStart() {
  const rules = { game: form.game.value };
  for (const name of ["pits", "stones"]) rules[name] = Number(form[name].value);
  for (const control of byId("options").elements) {
    rules[control.name] = control.type === "checkbox" ? control.checked : control.value;
  }
  return { rules, first: Number(form.first.value), names: chosenPlayers() };
}

/** The inverse of `chosenStart`. */
export function showStart({ rules, first, names }) {
  showPlayers(names);
  showRules(rules, first);
}

form.game.onchange = () => {
  const before = JSON.stringify(usualBoard);
  showOptions();
  if (JSON.stringify(usualBoard) === before) return;
  for (const name of ["pits", "stones"]) form[name].value = usualBoard[name];
};
