// What the person chose on the page, kept through a reload. The game itself is on the shelf.

import { byId } from "./dom.js";
import { isReviewAskedFor } from "./review.js";
import * as settings from "./settings.js";
import { fingerprint } from "./setup.js";
import { load, store } from "./storage.js";

const KEY = "mancala-choices-v1";

function keepChoices() {
  store("sessionStorage", KEY, {
    switches: { analysis: byId("analysis").checked, earlier: byId("earlier").open },
    isReviewing: isReviewAskedFor(),
    start: settings.chosenStart(),
    server: fingerprint(),
  });
}

/** The form gives way to a server that was started differently. Says if the review was open. */
export function restoreChoices() {
  const { switches, isReviewing, start, server } = load("sessionStorage", KEY) ?? {};
  if (switches) {
    byId("analysis").checked = switches.analysis;
    byId("earlier").open = switches.earlier;
  }
  if (server === fingerprint()) settings.showStart(start);
  addEventListener("pagehide", keepChoices);
  addEventListener("visibilitychange", keepChoices); // A phone drops a hidden tab without warning.
  return isReviewing;
}
