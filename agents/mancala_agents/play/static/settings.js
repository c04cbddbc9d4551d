// The form of players and rules. Only the person changes it: it is their next game.

import { byId, make } from "./dom.js";
import { isOffered, labelOf, refreshSetup, setup } from "./setup.js";
import { capitalised } from "./words.js";

// Other options and choices, such as those of a user's game, go by their own names.
const OPTION_LABELS = {
  empty_capture: "Capture even if the facing pit is empty",
  capturer_stays: "The capturing stone stays in its pit",
  leftovers: "Leftovers go to the",
  free_turns: "Ending in your store earns a free turn",
  sow_store: "Sow into your own store",
  ends: "The game ends on an empty row of",
  tuzdyk: "Making 3 in a pit can win it as a tuzdyk",
};
const CHOICE_LABELS = { ends: { either: "either side", mover: "the mover" } };

const form = byId("settings").elements;
const seatMenus = [form.seat0, form.seat1];
let usualBoard; // Of the game in the form.

export const chosenPlayers = () => seatMenus.map((menu) => menu.value);

/** Fetch the menu, which a restarted server may have changed. Choices that it still has stay. */
export async function refresh() {
  await refreshSetup();
  const chosen = chosenPlayers();
  for (const menu of seatMenus) {
    menu.replaceChildren(...setup.names.map((name) => new Option(labelOf(name), name)));
  }
  showPlayers(chosen);
  form.pits.max = setup.max_pits;
  const isFirstTime = form.game.length === 0;
  if (isFirstTime) {
    const games = Object.keys(setup.games);
    form.game.append(...games.map((name) => new Option(capitalised(name), name)));
    showRules(setup.rules, setup.first);
  }
}

/** A name that the menu lacks gives way to the server's choice for that seat. */
export function showPlayers(names) {
  seatMenus.forEach((menu, seat) => {
    menu.value = isOffered(names[seat]) ? names[seat] : setup.names[setup.seats[seat]];
  });
}

function showRules(rules, first) {
  form.game.value = rules.game;
  form.pits.value = rules.pits;
  form.stones.value = rules.stones;
  form.first.value = first;
  limitStones();
  showOptions(rules);
}

/** So that the form itself refuses too many stones, where the person can mend that. */
function limitStones() {
  const pits = Math.max(1, Number(form.pits.value));
  form.stones.max = Math.floor(setup.max_stones / (2 * pits));
}

/** The options of the game in the form. Those that `values` lacks get their defaults. */
function showOptions(values = {}) {
  const { stone, board, options } = setup.games[form.game.value];
  usualBoard = board;
  byId("stones-word").textContent = capitalised(`${stone}s a pit`);
  const controls = Object.entries(options).map(([name, choices]) => {
    return optionControl(name, choices, values[name] ?? choices[0]);
  });
  byId("options").replaceChildren(make("legend", {}, "Variations"), ...controls);
  byId("options").hidden = controls.length === 0;
}

function optionControl(name, choices, value) {
  const label = OPTION_LABELS[name] ?? capitalised(name.replaceAll("_", " "));
  if (typeof value === "boolean") {
    return make("label", {}, make("input", { name, type: "checkbox", checked: value }), label);
  }
  const items = choices.map((choice) => new Option(CHOICE_LABELS[name]?.[choice] ?? choice, choice));
  const menu = make("select", { name }, ...items);
  menu.value = value;
  return make("label", {}, label, menu);
}

/** The form as a request to start a game. */
export function chosenStart() {
  const rules = {
    game: form.game.value,
    pits: Number(form.pits.value),
    stones: Number(form.stones.value),
  };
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

// The size of the board stays as the person set it, unless the new game is usually of another.
form.game.onchange = () => {
  const before = usualBoard;
  showOptions();
  if (usualBoard.pits === before.pits && usualBoard.stones === before.stones) return;
  form.pits.value = usualBoard.pits;
  form.stones.value = usualBoard.stones;
  limitStones();
};
form.pits.oninput = limitStones;
