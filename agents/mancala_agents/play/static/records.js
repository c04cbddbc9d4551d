// Reads a file of games of any size, and numbers them as storage/game_lines.py does.

import { ask } from "./server.js";
import { describeRules, labelOf } from "./setup.js";
import { counted } from "./words.js";

const MOST_LISTED = 1000;
const LONGEST_LINE = 1 << 24;
const AS_WE_WRITE_IT = /^\{"format":"mancala-game",[^{]*\{[^{]*\}\}$/; // Quicker than parsing.
const BEFORE_A_GAME = /(?=\{\s*"format"\s*:\s*"mancala-game")/;

/**
 * Gives the `count` of the file's games, `labels` for the first of them, its `damage` in words if
 * it has any, and `read`, which fetches the record of the game with a given number.
 */
export function gamesIn(file) {
  return /\.ogn$/i.test(file.name) ? gamesInOgn(file) : gamesInLines(file);
}

/** A record in one line, for a list. */
export function describeRecord({ players, moves, result, rules }) {
  if (!Array.isArray(moves) || !result.scores.every(Number.isInteger)) return "damaged";
  const names = players.map(labelOf).join(" v ");
  return `${names}, ${outcome(result)}, ${counted(moves.length, "move")} · ${describeRules(rules)}`;
}

function outcome(result) {
  if (!result.finished) return "unfinished";
  return result.forfeits ? "forfeited" : result.scores.join("–");
}

function describeLine(text) {
  try {
    return describeRecord(JSON.parse(text));
  } catch {
    return "damaged"; // Opening it says how.
  }
}

/** Only the server knows the rules, so it reads each game when that is chosen. */
async function gamesInOgn(file) {
  const request = { text: await file.text(), name: file.name };
  const { labels, count } = await ask("read_ogn", request);
  const read = async (number) => (await ask("read_ogn", { ...request, number })).record;
  return { count, labels, damage: null, read };
}

async function gamesInLines(file) {
  const { texts, count, damage } = await scan(file, (number) => number <= MOST_LISTED);
  const read = async (chosen) => {
    if (chosen <= texts.length) return JSON.parse(texts[chosen - 1]);
    const found = await scan(file, (number) => number === chosen);
    return JSON.parse(found.texts[0]);
  };
  return { count, labels: texts.map(describeLine), damage, read };
}

/** Count the games, and keep the text of each whose number `isWanted`. */
async function scan(file, isWanted) {
  const texts = [];
  let count = 0;
  let lineNumber = 0;
  let damagedParts = 0;
  let firstDamagedLine = null;
  for await (const lines of linesOf(file)) {
    for (const line of lines) {
      lineNumber += 1;
      for (const text of partsOf(line)) {
        if (isGame(text)) {
          count += 1;
          if (isWanted(count)) texts.push(text);
        } else {
          damagedParts += 1;
          firstDamagedLine ??= lineNumber;
        }
      }
    }
  }
  if (damagedParts === 0) return { texts, count, damage: null };
  const more = damagedParts > 1 ? ` (and ${damagedParts - 1} more)` : "";
  const damage = `line ${firstDamagedLine} of ${file.name}${more} is not a game record`;
  return { texts, count, damage };
}

/** Where a file with no last line end was joined to another, two games share a line. */
function partsOf(line) {
  const parts = isGame(line.trim()) ? [line] : line.split(BEFORE_A_GAME);
  return parts.map((part) => part.trim()).filter(Boolean); // Byte-order marks are trimmed too.
}

function isGame(text) {
  try {
    return AS_WE_WRITE_IT.test(text) || JSON.parse(text).format === "mancala-game";
  } catch {
    return false;
  }
}

/** The file's lines, many at a time. Of one that is too long, only the beginning. */
async function* linesOf(file) {
  const reader = file.stream().pipeThrough(new TextDecoderStream()).getReader();
  let unfinishedLine = "";
  while (true) {
    const chunk = await reader.read();
    if (chunk.done) break;
    const lines = chunk.value.split("\n");
    lines[0] = unfinishedLine.length < LONGEST_LINE ? unfinishedLine + lines[0] : unfinishedLine;
    unfinishedLine = lines.pop();
    yield lines;
  }
  yield [unfinishedLine];
}
