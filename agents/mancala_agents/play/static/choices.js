// What the person chose on the page, kept through a reload. The game itself is on the shelf.

import { byId } from "./dom.js";
import * as settings from "./settings.js";

const KEY = "mancala-choices-v1";
const SWITCHES = { analysis: "checked", rules: "open", earlier: "open" };

function keep() {
  const choices = {
    switches: Object.fromEntries(Object.entries(SWITCHES).map(([id, is]) => [id, byId(id)[is]])),
    isReviewing: !byId("review").hidden,
    start: settings.chosenStart(),
    server: settings.fingerprint(),
  };
  try {
    sessionStorage.setItem(KEY, JSON.stringify(choices));
  } catch {
    // Storage is switched off, which the shelf has already said.
  }
}

function kept() {
  try {
    return JSON.parse(sessionStorage.getItem(KEY)) ?? {};
  } catch {
    return {};
  }
}

/** The form gives way to a server that was started differently. Says if the review was open. */
export function restoreChoices() {
  const { switches = {}, isReviewing, start, server } = kept();
  for (const [id, isOn] of Object.entries(switches)) byId(id)[SWITCHES[id]] = isOn;
  if (server === settings.fingerprint()) settings.showStart(start);
  addEventListener("pagehide", keep);
  addEventListener("visibilitychange", keep); // A phone drops a hidden tab without warning.
  return isReviewing;
}
