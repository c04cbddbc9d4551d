"""The training loop that all learners share: budgets, validation, saving and resuming."""

import json
import math
import sys
import time
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
from torch.utils.tensorboard import SummaryWriter

from mancala_agents.network import checkpoint
from mancala_agents.network.checkpoint import SavedNetwork
from mancala_agents.storage.files import write_text
from mancala_agents.terminal.progress import progress_bar
from mancala_env.errors import InputError
from mancala_training.config.inputs import Inputs, pick_device
from mancala_training.config.schema import Config
from mancala_training.learners.catalogue import new_learner
from mancala_training.learners.interface import DivergedError, Snapshot
from mancala_training.learners.networks import Networks
from mancala_training.learners.stopwatch import Stopwatch
from mancala_training.run import divergence, snapshots, validation
from mancala_training.run import folder as run_folder
from mancala_training.run.folder import Callback, Row
from mancala_training.run.process import Generators, interruption

_SECONDS_BETWEEN_SAVES = 30


class Loop:
    def __init__(
        self,
        config: Config,
        inputs: Inputs,
        folder: Path,
        generators: Generators,
        snapshot: Snapshot | None,
    ) -> None:
        self._config, self._folder, self._generators = config, folder, generators
        self._stopwatch, self._networks = Stopwatch(), Networks(config, inputs)
        self._learner = new_learner(config, inputs, pick_device(config), self._stopwatch)
        self._validation = validation.Validation(config, inputs)
        self._inputs = inputs
        self._positions = {
            "seen": np.array(sorted(inputs.seen), np.uint8),
            "trained_on": np.array(sorted(inputs.trained_on), np.uint8),
        }
        self._rows: list[Row] = []
        self._best = self._networks.frozen(self._learner.network())
        self._best_row: Row = {}
        self._seconds, self._saved_steps = 0.0, 0
        self._callback_seconds = 0.0  # The caller's time, which no budget or figure counts.
        self._next_save = time.monotonic() + _SECONDS_BETWEEN_SAVES
        if snapshot:
            self._restore(snapshot)

    def train(self, callback: Callback | None, *, quiet: bool) -> None:
        """Train until a budget is spent, a signal comes, or the callback returns False."""
        # Events from after the last save belong to steps that are about to be taken again.
        board = SummaryWriter(str(self._folder), purge_step=self._learner.steps + bool(self._rows))

        def validate(figures: Mapping[str, float]) -> bool:
            row = self._validate(figures)
            for name, value in row.items():
                if name not in ("steps", "minutes") and not name.startswith(("low_", "high_")):
                    board.add_scalar(name, value, row["steps"])
            if not (quiet or sys.stderr.isatty()):
                where = f"{row['minutes']:5.1f} min {row['steps']:>13,} steps"
                print(f"{where}: {validation.summary(row)}", file=sys.stderr)
            called = time.monotonic()
            with self._generators.lent_back():
                answer = callback(dict(row)) if callback else None
            self._callback_seconds += time.monotonic() - called
            return answer is not False and answer is not np.False_

        try:
            with board:
                self._run(validate)
        except DivergedError as error:
            raise InputError(
                f"training diverged by step {self._learner.steps:,}: {error}. {self._folder} keeps "
                f"the last good state, from step {self._saved_steps:,}. Try a lower learning rate."
            ) from None

    def _run(self, validate: Callable[[Mapping[str, float]], bool]) -> None:
        learner, every = self._learner, self._config.evaluation.every
        started = time.monotonic() - self._seconds
        figures: Mapping[str, float] = {}
        with interruption() as interrupted, progress_bar(f"Training {self._folder}", 1) as show:
            wanted = bool(self._rows) or validate(figures)
            while wanted and self._spent() < 1 and not interrupted.is_set():
                before = learner.steps
                figures = self._advance()
                self._seconds = time.monotonic() - started - self._callback_seconds
                if learner.steps // every > before // every:
                    wanted = validate(figures)
                if time.monotonic() > self._next_save:
                    self._save(self._network())
                note = f"{learner.steps:,} steps, {validation.summary(self._rows[-1])}"
                show(self._spent(), note)
            if self._rows[-1]["steps"] < learner.steps and not interrupted.is_set():
                validate(figures)
            else:
                self._save(self._network())

    def _advance(self) -> Mapping[str, float]:
        try:
            figures = self._learner.advance()
        except Exception:
            self._network()  # An illegal move, say, may be only the first sign of divergence.
            raise
        divergence.check_losses(figures)
        return {name: value for name, value in figures.items() if math.isfinite(value)}

    def _network(self) -> SavedNetwork:
        with np.errstate(all="ignore"):
            network = self._networks.frozen(self._learner.network())
        divergence.check_network(network, self._config.rules)
        return network

    def _spent(self) -> float:
        steps, minutes = self._config.steps, self._config.minutes
        return max(
            self._learner.steps / steps if steps else 0,
            self._seconds / 60 / minutes if minutes else 0,
        )

    def _validate(self, figures: Mapping[str, float]) -> Row:
        with self._stopwatch("evaluation"), self._generators.undisturbed():
            network = self._network()
            measured = self._validation.measure(network)
        row = {"steps": self._learner.steps, "minutes": self._seconds / 60, **measured}
        for name, value in figures.items():  # A learner's own figure must not pass for one of ours.
            row[f"learner_{name}" if name in row or validation.is_ours(name) else name] = value
        row |= {f"seconds_{name}": spent for name, spent in self._stopwatch.seconds.items()}
        self._rows.append(row)
        if not self._best_row or validation.merit(row) >= validation.merit(self._best_row):
            self._best, self._best_row = network, row
        self._save(network)
        return row

    def _save(self, network: SavedNetwork) -> None:
        """The snapshot goes first, and everything else can be written again from it."""
        config, inputs, steps = self._config, self._inputs, self._learner.steps
        # Before the first step only the starts have counted, so code that failed may be mended.
        digests = {k: v for k, v in inputs.digests.items() if steps or k.startswith("start")}
        with self._stopwatch("saving"):
            snapshot = {
                "config": config.resolved(),
                "steps": steps,
                "learner": self._learner.snapshot(),
                "generators": self._generators.state(),
                "best": self._best.weights,
                "best_row": self._best_row,
                "rows": self._rows,
                "seconds": self._seconds,
                "stopwatch": self._stopwatch.seconds,
                "digests": digests,
                **self._positions,
            }
            snapshots.save(self._folder / run_folder.RESUME, snapshot)
            form = {"format": run_folder.INPUTS_FORMAT, "version": run_folder.INPUTS_VERSION}
            noted = json.dumps(form | {"digests": digests}, indent=1)
            write_text(self._folder / run_folder.INPUTS, noted)
            for name, held, at in (
                (checkpoint.LAST, network, steps),
                (checkpoint.BEST, self._best, int(self._best_row["steps"])),
            ):
                saved = checkpoint.Checkpoint(
                    held, config.rules, config.resolved(), at, inputs.seen, inputs.trained_on
                )
                saved.save(self._folder / name)
            self._write_metrics()
        self._saved_steps, self._next_save = steps, time.monotonic() + _SECONDS_BETWEEN_SAVES

    def _write_metrics(self) -> None:
        path = self._folder / run_folder.METRICS
        try:
            run_folder.write_csv(path, self._rows)
        except PermissionError:  # On Windows, while a spreadsheet has it open.
            warnings.warn(
                f"cannot update {path}; is it open in another program? Training goes on, and the "
                "next save or --resume writes all its rows.",
                stacklevel=1,
            )

    def _restore(self, snapshot: Snapshot) -> None:
        try:
            self._best = self._networks.of_weights(snapshot["best"])
            self._learner.restore(snapshot["learner"])
        except (KeyError, ValueError, RuntimeError) as error:
            if "config" in snapshot:  # Then it is known to be this run's.
                raise
            raise InputError(
                f"{self._folder / run_folder.RESUME} is from another run: it does not fit "
                f"{run_folder.CONFIG} ({str(error).splitlines()[0]})"
            ) from None
        self._rows, self._seconds = snapshot["rows"], snapshot["seconds"]
        self._stopwatch.seconds.update(snapshot["stopwatch"])
        self._saved_steps = snapshot["steps"]
        # The positions or the opponents may have changed, and only like compares with like.
        before, now = snapshot["best_row"], self._validation.measure(self._best)
        self._best_row = {"steps": before["steps"], **now}
        if not math.isclose(validation.merit(before), validation.merit(now), abs_tol=1e-9):
            warnings.warn(
                f"validation has changed since the run was saved: its best checkpoint had "
                f"{validation.summary(before)}, and now has {validation.summary(now)}. New "
                f"checkpoints are compared with that. Rows up to step {snapshot['steps']:,} keep "
                "their old figures.",
                stacklevel=1,
            )
        self._generators.restore(snapshot["generators"])
