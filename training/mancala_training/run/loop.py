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
from mancala_agents.network.forward import Network
from mancala_agents.storage.files import write_text
from mancala_agents.storage.positions import Pits
from mancala_agents.storage.tables import write_csv
from mancala_agents.terminal.progress import progress_bar
from mancala_env.errors import InputError
from mancala_training.config.inputs import Inputs, pick_device
from mancala_training.config.schema import Config
from mancala_training.learners.catalogue import new_learner
from mancala_training.learners.interface import DivergedError, Prover, Snapshot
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
        self._prover = self._learner if isinstance(self._learner, Prover) else None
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
            if not (quiet or sys.stderr.isatty()):
                where = f"{row['minutes']:5.1f} min {row['steps']:>13,} steps"
                print(f"{where}: {validation.summary(row)}", file=sys.stderr)
            try:
                return self._call_back(callback, row) if callback else True
            finally:
                for name, value in row.items():
                    if name not in ("steps", "minutes") and not name.startswith(("low_", "high_")):
                        board.add_scalar(name, value, row["steps"])

        try:
            with board:
                self._run(validate)
        except DivergedError as error:
            raise InputError(
                f"training diverged by step {self._learner.steps:,}: {error}. {self._folder} keeps "
                f"the last good state, from step {self._saved_steps:,}. Try a lower learning rate."
            ) from None
        if self._prover and self._prover.proved and not quiet:
            print(
                "Proved: it gets the result of perfect play, or better, in every game.",
                file=sys.stderr,
            )

    def _call_back(self, callback: Callback, row: Row) -> bool:
        """Whether to go on. The numbers that it adds to its copy of the row are saved."""
        called, given = time.monotonic(), dict(row)
        with self._generators.lent_back():
            answer = callback(given)
        self._callback_seconds += time.monotonic() - called
        if added := run_folder.added_numbers(given, row):
            row |= _named_apart(added, row, "callback")
            self._save(self._network())
        return answer is not False and answer is not np.False_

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
                if learner.steps // every > before // every or (
                    self._prover and self._prover.proved
                ):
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
            float(bool(self._prover and self._prover.proved)),
            self._learner.steps / steps if steps else 0,
            self._seconds / 60 / minutes if minutes else 0,
        )

    def _validate(self, figures: Mapping[str, float]) -> Row:
        with self._stopwatch("evaluation"), self._generators.undisturbed():
            network = self._network()
            measured = self._validation.measure(network, self._labelled)
        row = {"steps": self._learner.steps, "minutes": self._seconds / 60, **measured}
        row |= _named_apart(figures, row, "learner")
        row |= {f"seconds_{name}": spent for name, spent in self._stopwatch.seconds.items()}
        self._rows.append(row)
        merit = self._validation.merit
        if not self._best_row or merit(row) >= merit(self._best_row):
            self._best, self._best_row = network, row
        if self._config.evaluation.keep:  # Before the row is saved, so that no row is without one.
            (kept := self._folder / run_folder.KEPT).mkdir(exist_ok=True)
            steps = self._learner.steps
            self._checkpoint(network, steps).save(kept / f"{steps}.safetensors")
        self._save(network)
        return row

    @property
    def _labelled(self) -> frozenset[Pits]:
        return self._prover.labelled if self._prover else frozenset()

    def _checkpoint(self, network: SavedNetwork, steps: int) -> checkpoint.Checkpoint:
        config, inputs = self._config, self._inputs
        seen, trained_on = inputs.seen | self._labelled, inputs.trained_on | self._labelled
        return checkpoint.Checkpoint(
            network, config.rules, config.resolved(), steps, seen, trained_on
        )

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
                "seen": np.array(sorted(inputs.seen), np.uint8),
                "trained_on": np.array(sorted(inputs.trained_on), np.uint8),
            }
            snapshots.save(self._folder / run_folder.RESUME, snapshot)
            form = {"format": run_folder.INPUTS_FORMAT, "version": run_folder.INPUTS_VERSION}
            noted = json.dumps(
                form | {"digests": digests, "parameters": _parameters(network)}, indent=1
            )
            write_text(self._folder / run_folder.INPUTS, noted)
            for name, held, at in (
                (checkpoint.LAST, network, steps),
                (checkpoint.BEST, self._best, int(self._best_row["steps"])),
            ):
                self._checkpoint(held, at).save(self._folder / name)
            self._write_metrics()
        self._saved_steps, self._next_save = steps, time.monotonic() + _SECONDS_BETWEEN_SAVES

    def _write_metrics(self) -> None:
        path = self._folder / run_folder.METRICS
        try:
            write_csv(path, self._rows)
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
        before, now = snapshot["best_row"], self._validation.measure(self._best, self._labelled)
        self._best_row = {key: before[key] for key in before if not validation.is_ours(key)} | now
        merit = self._validation.merit
        if not math.isclose(merit(before), merit(self._best_row), abs_tol=1e-9):
            warnings.warn(
                f"validation has changed since the run was saved: its best checkpoint had "
                f"{validation.summary(before)}, and now has {validation.summary(now)}. New "
                f"checkpoints are compared with that. Rows up to step {snapshot['steps']:,} keep "
                "their old figures.",
                stacklevel=1,
            )
        self._generators.restore(snapshot["generators"])


def _named_apart(figures: Mapping[str, float], row: Row, source: str) -> Row:
    """Another's figure must not pass for one of ours."""
    return {
        f"{source}_{name}" if name in row or validation.is_ours(name) else name: value
        for name, value in figures.items()
    }


def _parameters(network: SavedNetwork) -> int:
    if isinstance(network, Network):
        return sum(array.size for array in network.weights.values())
    return sum(each.numel() for each in network.module.parameters())
