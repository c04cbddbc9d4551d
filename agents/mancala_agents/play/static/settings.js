// The form of players and rules. The server says which games there are, and each one's options.

import { byId, capitalised, make } from "./dom.js";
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
const form = byId("settings").elements;
const seats = [form.seat0, form.seat1];
let setup = { names: [], players: [] };
let usualBoard; // Of the game in the form.

export const isOffered = (name) => setup.names.includes(name);
export const labelOf = (name) => setup.players[setup.names.indexOf(name)] ?? name;
export const fingerprint = () => JSON.stringify(setup);
export const chosenPlayers = () => seats.map((select) => select.value);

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

export function showPlayers(names) {
  seats.forEach((select, seat) => {
    select.value = isOffered(names[seat]) ? names[seat] : setup.names[setup.seats[seat]];
  });
}

export function showRules(rules, first) {
  for (const name of ["game", "pits", "stones"]) form[name].value = rules[name];
  form.first.value = first;
  showOptions(rules);
}

function showOptions(values = {}) {
  const { stone, board, options } = setup.games[form.game.value];
  usualBoard = board;
  byId("stones-word").textContent = capitalised(`${stone}s a pit`);
  const controls = Object.entries(options).map(([name, choices]) => {
    const [value, text] = [values[name] ?? choices[0], WORDING[name] ?? name];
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

form.game.onchange = () => {
  const before = JSON.stringify(usualBoard);
  showOptions();
  if (JSON.stringify(usualBoard) === before) return;
  for (const name of ["pits", "stones"]) form[name].value = usualBoard[name];
};
