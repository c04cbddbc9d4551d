// The levels beside the board, for a person who plays against an agent.

import { chooseOpponent } from "./arrivals.js";
import { byId, makeButton } from "./dom.js";
import { setup } from "./setup.js";

export function showLevels(game) {
  const group = byId("levels");
  if (group.children.length === 0) {
    for (const [level, name] of Object.entries(setup.levels)) {
      group.append(makeButton({ value: name, onclick: () => chooseOpponent(name) }, level));
    }
  }
  group.hidden = game.loneHumanSeat === null || game.isBeingViewed;
  for (const button of group.children) {
    button.ariaPressed = String(game.players.includes(button.value));
  }
}
