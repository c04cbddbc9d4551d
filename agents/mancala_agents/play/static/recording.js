// Sends finished games to the server's `--record` file, in the order in which they ended.

import { attempt } from "./messages.js";
import { ask } from "./server.js";
import * as shelf from "./shelf.js";

const waiting = []; // Endings that the server has not recorded yet, the oldest first.
let isSending = false;

/** Send the game if it is owed, after any that failed before. `onRecorded` hears of each. */
export function recordEndings(game, onRecorded) {
  if (game.owesRecord && !waiting.some((each) => each.time === game.time)) {
    waiting.push({ record: game.saved().record, time: game.time, ending: game.ending });
  }
  return attempt("record the finished game", () => sendWaiting(onRecorded));
}

async function sendWaiting(onRecorded) {
  if (isSending) return;
  isSending = true;
  try {
    while (waiting.length > 0) {
      const { record, time, ending } = waiting[0];
      await ask("record", { record, replaces: ending.recorded });
      waiting.shift();
      ending.recorded = record;
      shelf.markRecorded(time, record);
      onRecorded(time, record);
    }
  } finally {
    isSending = false;
  }
}
