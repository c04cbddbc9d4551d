// Notes and errors. Each stays until it is dismissed, or until it no longer applies.

import { byId, make } from "./dom.js";

const failures = new Map(); // By the job that failed.

function dismiss(onclick) {
  return make("button", { type: "button", className: "dismiss", ariaLabel: "Dismiss", onclick }, "×");
}

export function note(text) {
  const notes = byId("notes");
  if ([...notes.children].some((each) => each.firstChild.textContent === text)) return;
  const line = make("p", {}, make("span", {}, text), dismiss(() => line.remove()));
  notes.append(line);
}

export function clearNotes() {
  byId("notes").replaceChildren();
}

export function clearFailure(job) {
  failures.get(job)?.remove();
  failures.delete(job);
  byId("error").hidden = !failures.size;
}

/** Do `work`. If it fails, say why, and offer to do it again. */
export async function attempt(job, work, again = work) {
  clearFailure(job);
  try {
    await work();
  } catch (error) {
    if (error.name === "AbortError") return;
    clearFailure(job);
    const retry = make("button", { type: "button", onclick: () => attempt(job, again) }, "Try again");
    const line = make("p", {}, make("span", {}, `Cannot ${job}: ${error.message}`), retry);
    line.append(dismiss(() => clearFailure(job)));
    failures.set(job, line);
    byId("error").append(line);
    byId("error").hidden = false;
    line.scrollIntoView({ block: "nearest" });
  }
}
