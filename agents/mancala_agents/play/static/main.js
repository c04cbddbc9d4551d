// Starts the page, and connects its controls. `table.js` runs the game.

import { mayLeaveGame, resumeGame, startGame, useChosenPlayers } from "./arrivals.js";
import { restoreChoices } from "./choices.js";
import { byId } from "./dom.js";
import { onKey, takeFirstDigit } from "./keys.js";
import { showLevels } from "./levels.js";
import { listEarlierGames, saveAllGames, saveAsOgn, saveGame } from "./library.js";
import { attempt } from "./messages.js";
import * as file from "./open-file.js";
import { wishReview } from "./review.js";
import { goToBoard, goToPanel, guardAgainstSecondTaps } from "./scrolling.js";
import * as settings from "./settings.js";
import * as shelf from "./shelf.js";
import * as table from "./table.js";

// What a click does, by the control's id.
const CONTROLS = {
  new: () => {
    if (mayLeaveGame()) startGame();
  },
  "show-settings": () => goToPanel(byId("settings"), byId("settings").elements.seat0),
  open: () => byId("record-file").click(),
  "previous-game": () => file.stepGame(-1),
  "next-game": () => file.stepGame(1),
  "file-return": () => file.stepGame(0),
  "close-file": file.closeFile,
  "download-all": saveAllGames,
  "close-rules": () => byId("rules").close(),
};
const CONTROLS_OF_A_GAME = {
  undo: table.undo,
  redo: table.redo,
  first: () => table.goTo(0),
  back: () => table.goTo(table.game.at - 1),
  forward: () => table.goTo(table.game.at + 1),
  last: () => table.goTo(table.game.moves.length),
  skip: table.skip,
  pause: table.switchPause,
  "play-on": table.playOn,
  analysis: table.showAnalysis,
  "show-rules": () => byId("rules").showModal(),
  "ask-review": () => {
    table.openReview();
    goToPanel(byId("review"), byId("review"));
  },
  "close-review": () => {
    wishReview("closed");
    goToBoard();
  },
  "change-players": () => {
    goToBoard();
    useChosenPlayers();
  },
  download: () => saveGame(table.game),
  "download-ogn": () => attempt("save the game", () => saveAsOgn(table.game)),
};

function connectControls() {
  for (const [id, handler] of Object.entries(CONTROLS)) byId(id).addEventListener("click", handler);
  for (const [id, handler] of Object.entries(CONTROLS_OF_A_GAME)) {
    byId(id).addEventListener("click", () => {
      if (table.game) handler();
    });
  }
  byId("settings").onsubmit = (event) => {
    event.preventDefault();
    if (!mayLeaveGame()) return;
    goToBoard();
    startGame();
  };
  byId("file-form").onsubmit = (event) => {
    event.preventDefault();
    goToBoard();
    file.openGame(byId("file-number").valueAsNumber);
    event.target.reset();
  };
  byId("record-file").onchange = ({ target }) => {
    const [chosen] = target.files;
    target.value = ""; // So that the same file can be chosen again.
    if (chosen) attempt("open the file", () => file.openFile(chosen));
  };
  addEventListener("keydown", onKey);
  addEventListener("pointerdown", takeFirstDigit); // A click abandons a number half typed.
  guardAgainstSecondTaps();
}

function followTheGame() {
  const showShelf = () => listEarlierGames(table.game);
  byId("earlier").ontoggle = showShelf;
  shelf.watch(showShelf);
  table.watch(() => {
    showLevels(table.game);
    file.showPlaceInFile();
    showShelf();
  });
}

/** After a reload, the tab goes on where it was. */
async function begin() {
  await settings.refresh();
  const wasReviewing = restoreChoices();
  const saved = shelf.gameOfThisTab();
  if (saved) await resumeGame(saved);
  else await startGame();
  if (wasReviewing && table.game) table.openReview();
  await attempt("open the file", file.restoreFile);
}

connectControls();
followTheGame();
attempt("start the game", begin);
