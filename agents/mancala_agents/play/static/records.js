// Finds the games in a record of any size, and numbers them as storage/game_lines.py does.

const LONGEST_LINE = 1 << 24;
const AS_WRITTEN = /^\{"format":"mancala-game",[^{]*\{[^{]*\}\}$/; // Quicker than parsing.
const BEFORE_A_GAME = /(?=\{\s*"format"\s*:\s*"mancala-game")/;

function isGame(text) {
  try {
    return AS_WRITTEN.test(text) || JSON.parse(text).format === "mancala-game";
  } catch {
    return false;
  }
}

/** The file's lines, many at a time. Of one that is too long, only the beginning. */
async function* linesOf(file) {
  const reader = file.stream().pipeThrough(new TextDecoderStream()).getReader();
  let begun = "";
  for (let chunk; !(chunk = await reader.read()).done; ) {
    const lines = chunk.value.split("\n");
    lines[0] = begun.length < LONGEST_LINE ? begun + lines[0] : begun;
    begun = lines.pop();
    yield lines;
  }
  yield [begun];
}

/** Keeps the text of each game whose number `isWanted`. `damage` names the lines that hold none. */
export async function scan(file, isWanted) {
  const texts = [];
  let [number, count, firstDamaged, damaged] = [0, 0, 0, 0];
  for await (const lines of linesOf(file)) {
    for (const line of lines) {
      number++;
      // Where a file with no last line end was joined to another, two games share a line.
      for (const part of isGame(line.trim()) ? [line] : line.split(BEFORE_A_GAME)) {
        const text = part.trim(); // Byte-order marks go too.
        if (isGame(text)) {
          if (isWanted(++count)) texts.push(text);
        } else if (text && !damaged++) firstDamaged = number;
      }
    }
  }
  const more = damaged > 1 ? ` (and ${damaged - 1} more)` : "";
  const damage = damaged ? `line ${firstDamaged} of ${file.name}${more} is not a game record` : null;
  return { texts, count, damage };
}
