// Notes and errors. Each stays until it is dismissed, or until it no longer applies.

import { byId, make, makeButton } from "./dom.js";
import { revealBoard } from "./scrolling.js";

const failures = new Map(); // The line on show for each job that has failed.

function dismissButton(onclick) {
  return makeButton({ className: "dismiss", ariaLabel: "Dismiss", onclick }, "×");
}

/** One line above the board, which the next move replaces. */
export function tell(text) {
  byId("told").textContent = text;
}

/** A note that `isPassing` only confirms what the person did, and goes at their next move. */
export function note(text, { isPassing = false } = {}) {
  if (isPassing) clearPassingNotes();
  const notes = byId("notes");
  if ([...notes.children].some((line) => line.lastChild.textContent === text)) return;
  const line = make("p", { className: isPassing ? "passing" : "" });
  line.append(dismissButton(() => line.remove()), make("span", {}, text));
  notes.append(line);
  byId("messages").scrollTo(0, 0);
}

export function clearPassingNotes() {
  for (const line of byId("notes").querySelectorAll(".passing")) line.remove();
}

export function clearFailure(job) {
  failures.get(job)?.remove();
  failures.delete(job);
  byId("error").hidden = failures.size === 0;
}

export function clearMessages() {
  byId("notes").replaceChildren();
  for (const job of [...failures.keys()]) clearFailure(job);
}

/** Do `work`. If it fails, say "Cannot `job`" and why, and offer to run `retry`. */
export async function attempt(job, work, retry = work) {
  clearFailure(job);
  try {
    await work();
  } catch (error) {
    if (error.name !== "AbortError") showFailure(job, error, retry);
  }
}

function showFailure(job, error, retry) {
  clearFailure(job);
  const line = make(
    "p",
    {},
    dismissButton(() => clearFailure(job)),
    make("span", {}, `Cannot ${job}: ${error.message} `),
    makeButton({ onclick: () => attempt(job, retry) }, "Try again"),
  );
  failures.set(job, line);
  byId("error").prepend(line);
  byId("error").hidden = false;
  byId("messages").scrollTo(0, 0);
  revealBoard();
}
