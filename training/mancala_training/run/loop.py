"""The training loop that all learners share: budgets, validation, saving and resuming."""

import json
import math
import sys
import time
import warnings
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mancala_agents.evaluation.match import Entrant
from mancala_agents.evaluation.stats.sample_log import SampleLog
from mancala_agents.network import checkpoint
from mancala_agents.network.checkpoint import SavedNetwork
from mancala_agents.network.estimator_network import EstimatorNetwork
from mancala_agents.network.forward import Network
from mancala_agents.players.network_agent import NetworkAgent
from mancala_agents.reports import progress
from mancala_agents.storage.events import EventFile
from mancala_agents.storage.files import write_text
from mancala_agents.storage.positions import Pits
from mancala_agents.storage.tables import write_csv
from mancala_agents.tasks import validation
from mancala_agents.tasks.metric_rows import MoveCounts, added_numbers, named_apart
from mancala_agents.tasks.training_clock import TrainingClock
from mancala_agents.tasks.validation import Measurement
from mancala_agents.terminal.progress import progress_bar
from mancala_env.errors import InputError
from mancala_training.config.digests import Digests
from mancala_training.config.inputs import Inputs, pick_device
from mancala_training.config.schema import Config
from mancala_training.learners.catalogue import new_learner
from mancala_training.learners.interface import DivergedError, Prover, Snapshot
from mancala_training.learners.networks import Networks
from mancala_training.learners.stopwatch import Stopwatch
from mancala_training.run import divergence, snapshots
from mancala_training.run import folder as run_folder
from mancala_training.run.folder import Callback, Row
from mancala_training.run.process import Generators, interruption
from mancala_training.run.validation import validation_for

_SECONDS_BETWEEN_SAVES = 30


class _Validated(NamedTuple):
    network: SavedNetwork
    measurement: Measurement
    row: Row  # The measurement's figures, and all else that was logged with them.


class Loop:
    def __init__(
        self,
        config: Config,
        inputs: Inputs,
        folder: Path,
        generators: Generators,
        snapshot: Snapshot | None,
    ) -> None:
        self._config = config
        self._inputs = inputs
        self._folder = folder
        self._generators = generators
        self._clock = TrainingClock()
        self._stopwatch = Stopwatch(self._clock.now)
        self._networks = Networks(config, inputs)
        self._learner = new_learner(config, inputs, pick_device(config), self._stopwatch)
        self._prover = self._learner if isinstance(self._learner, Prover) else None
        self._validation = validation_for(config, inputs)
        self._rows: list[Row] = []
        self._samples = SampleLog()
        self._best: _Validated | None = None
        # Where nothing is graded, the opponents may all be too strong to show early progress.
        first_network = self._networks.frozen(self._learner.network())
        self._start = None if self._validation.is_graded else first_network
        self._seconds = 0.0
        self._move_counts = MoveCounts(0, 0)._asdict()
        self._saved_steps = 0
        self._next_save = time.monotonic() + _SECONDS_BETWEEN_SAVES
        if snapshot:
            self._restore(snapshot)

    def train(self, callback: Callback | None, *, quiet: bool) -> None:
        """Train until a budget is spent, a signal comes, or the callback returns False."""
        # Events from after the last save belong to steps that are about to be taken again.
        first_new_step = self._learner.steps + 1 if self._rows else self._learner.steps
        events = EventFile(self._folder, first_new_step)

        def validate(figures: Mapping[str, float]) -> bool:
            row = self._validate(figures)
            if not (quiet or sys.stderr.isatty()):
                where = f"{row['minutes']:5.1f} min {row['steps']:>13,} steps"
                print(f"{where}: {validation.summary(row)}", file=sys.stderr)
            try:
                return self._call_back(callback, row) if callback else True
            finally:
                events.add(row)

        try:
            with closing(events), self._clock.pausing_for_compilers():
                self._run(validate)
        except DivergedError as error:
            raise InputError(
                f"training diverged by step {self._learner.steps:,}: {error}. {self._folder} keeps "
                f"the last good state, from step {self._saved_steps:,}. Try a lower learning rate."
            ) from None
        if self._is_proved and not quiet:
            print(
                "Proved: it gets the result of perfect play, or better, in every game.",
                file=sys.stderr,
            )

    def _call_back(self, callback: Callback, row: Row) -> bool:
        """Whether to go on. The numbers that it adds to its copy of the row are saved."""
        given = dict(row)
        with self._clock.paused(), self._generators.as_the_callers():
            answer = callback(given)
        if added := added_numbers(given, row):
            row |= named_apart(added, row, "callback")
            self._save(self._network())
        return not run_folder.asks_to_stop(answer)

    def _run(self, validate: Callable[[Mapping[str, float]], bool]) -> None:
        """`validate` returns whether to go on."""
        learner = self._learner
        every = self._config.evaluation.every
        started = self._clock.now() - self._seconds
        figures: Mapping[str, float] = {}
        with interruption() as interrupted, progress_bar(f"Training {self._folder}", 1) as show:
            go_on = True if self._rows else validate(figures)  # A new run validates its start.
            while go_on and self._share_done() < 1 and not interrupted.is_set():
                before = learner.steps
                figures = self._advance()
                self._seconds = self._clock.now() - started
                if learner.steps // every > before // every or self._is_proved:
                    go_on = validate(figures)
                if time.monotonic() > self._next_save:
                    self._save(self._network())
                note = f"{learner.steps:,} steps, {validation.summary(self._rows[-1])}"
                show(self._share_done(), note)
            if self._rows[-1]["steps"] < learner.steps and not interrupted.is_set():
                validate(figures)
            else:
                self._save(self._network())

    def _advance(self) -> Mapping[str, float]:
        before = self._learner.move_counts()._asdict()
        try:
            figures = self._learner.advance()
        except Exception:
            self._network()  # An illegal move, say, may be only the first sign of divergence.
            raise
        after = self._learner.move_counts()._asdict()
        for name in self._move_counts:
            self._move_counts[name] += after[name] - before[name]
        divergence.check_losses(figures)
        return {name: value for name, value in figures.items() if math.isfinite(value)}

    def _network(self) -> SavedNetwork:
        with np.errstate(all="ignore"):
            network = self._networks.frozen(self._learner.network())
        divergence.check_network(network, self._config.rules)
        return network

    @property
    def _is_proved(self) -> bool:
        return self._prover is not None and self._prover.proved

    def _share_done(self) -> float:
        """Of whichever budget is nearer its end."""
        if self._is_proved:
            return 1.0
        steps, minutes = self._config.steps, self._config.minutes
        return max(
            self._learner.steps / steps if steps else 0,
            self._seconds / 60 / minutes if minutes else 0,
        )

    def _validate(self, figures: Mapping[str, float]) -> Row:
        steps = self._learner.steps
        with self._stopwatch("evaluation"), self._generators.undisturbed():
            network = self._network()
            measurement = self._measure(network)
            row = {"steps": steps, "minutes": self._seconds / 60}
            row |= self._move_counts | measurement.row
            row |= named_apart(figures, row, "learner")
            validated = _Validated(network, measurement, row)
            if self._is_best(validated):
                self._best = validated
        row |= {f"seconds_{name}": spent for name, spent in self._stopwatch.seconds.items()}
        self._rows.append(row)

        # These go before the row is saved, so that no row is without them.
        with self._stopwatch("saving"):
            self._samples.add(steps, measurement.samples)
            self._samples.save(self._folder)
            if self._config.evaluation.keep:
                kept = self._folder / run_folder.KEPT
                kept.mkdir(exist_ok=True)
                self._checkpoint(network, steps).save(kept / f"{steps}.safetensors")
        self._save(network)
        return row

    def _measure(self, network: SavedNetwork) -> Measurement:
        rules = self._config.rules
        learner = Entrant("learner", NetworkAgent(network, rules))
        start = Entrant(validation.START, NetworkAgent(self._start, rules)) if self._start else None
        return self._validation.measure(learner, start, self._labelled)

    def _is_best(self, new: _Validated) -> bool:
        if self._best is None:
            return True
        merit = self._config.settings.merit
        new_merit, best_merit = merit(new.row), merit(self._best.row)
        if new_merit is not None and best_merit is not None:
            return new_merit >= best_merit
        return self._validation.prefers(new.measurement, self._best.measurement)

    @property
    def _labelled(self) -> frozenset[Pits]:
        return self._prover.labelled if self._prover else frozenset()

    def _checkpoint(self, network: SavedNetwork, steps: int) -> checkpoint.Checkpoint:
        return checkpoint.Checkpoint(
            network,
            self._config.rules,
            self._config.resolved(),
            steps,
            seen=self._inputs.seen | self._labelled,
            trained_on=self._inputs.trained_on | self._labelled,
        )

    def _save(self, network: SavedNetwork) -> None:
        """The snapshot goes first, and everything else can be written again from it."""
        folder, best = self._folder, self._best
        assert best  # A run begins with a validation.
        steps = self._learner.steps
        with self._stopwatch("saving"):
            snapshots.save(folder / run_folder.RESUME, self._snapshot(best))
            inputs = {
                "format": run_folder.INPUTS_FORMAT,
                "version": run_folder.INPUTS_VERSION,
                "digests": self._digests(),
                "parameters": _parameters(network),
            }
            write_text(folder / run_folder.INPUTS, json.dumps(inputs, indent=1))
            if goal := self._config.settings.GOAL:
                goal.save(folder)
            self._checkpoint(network, steps).save(folder / checkpoint.LAST)
            self._checkpoint(best.network, int(best.row["steps"])).save(folder / checkpoint.BEST)
            write_csv(folder / run_folder.METRICS, self._rows)
        self._saved_steps = steps
        self._next_save = time.monotonic() + _SECONDS_BETWEEN_SAVES

    def _digests(self) -> Digests:
        """Before the first step only `starts` and `start_from` count, so code may be mended."""
        digests = self._inputs.digests
        if self._learner.steps:
            return digests
        return {name: digest for name, digest in digests.items() if name.startswith("start")}

    def _snapshot(self, best: _Validated) -> Snapshot:
        return {
            "config": self._config.resolved(),
            "steps": self._learner.steps,
            "learner": self._learner.snapshot(),
            "generators": self._generators.state(),
            "best": best.network.weights,
            "best_row": best.row,
            "start": self._start.weights if self._start else None,
            "rows": self._rows,
            "seconds": self._seconds,
            "move_counts": self._move_counts,
            "stopwatch": self._stopwatch.seconds,
            "digests": self._digests(),
            "seen": np.array(sorted(self._inputs.seen), np.int16),
            "trained_on": np.array(sorted(self._inputs.trained_on), np.int16),
        }

    def _restore(self, snapshot: Snapshot) -> None:
        try:
            best = self._networks.of_weights(snapshot["best"])
            start = snapshot["start"]
            self._start = self._networks.of_weights(start) if start else None
            self._learner.restore(snapshot["learner"])
        except (KeyError, ValueError, RuntimeError) as error:
            if "config" in snapshot:  # Then it is known to be this run's.
                raise
            raise InputError(
                f"{self._folder / run_folder.RESUME} is from another run: it does not fit "
                f"{run_folder.CONFIG} ({str(error).splitlines()[0]})"
            ) from None
        self._rows = snapshot["rows"]
        self._seconds = snapshot["seconds"]
        # A run that began without these columns goes on without them, as its totals are unknown.
        self._move_counts = snapshot.get("move_counts", {})
        self._stopwatch.seconds.update(snapshot["stopwatch"])
        self._saved_steps = snapshot["steps"]
        self._samples = SampleLog.read(self._folder)
        self._samples.keep_only(int(row["steps"]) for row in self._rows)
        self._best = self._measured_again(best, snapshot["best_row"])
        self._generators.restore(snapshot["generators"])

    def _measured_again(self, network: SavedNetwork, before: Row) -> _Validated:
        """The positions or the opponents may have changed, and only like compares with like."""
        measurement = self._measure(network)
        now = measurement.row
        deciding = progress.judged_by([before | now], self._config.settings.GOAL)
        if any(not math.isclose(before.get(key, -1), now.get(key, -1)) for key in deciding):
            warnings.warn(
                f"validation has changed since the run was saved: its best checkpoint had "
                f"{validation.summary(before)}, and now has {validation.summary(now)}. New "
                f"checkpoints are compared with that. Rows up to step {self._saved_steps:,} keep "
                "their old figures.",
                stacklevel=1,
            )
        others = {key: value for key, value in before.items() if not validation.is_ours(key)}
        return _Validated(network, measurement, others | now)


def _parameters(network: SavedNetwork) -> int:
    if isinstance(network, Network | EstimatorNetwork):
        return sum(array.size for array in network.weights.values())
    return sum(each.numel() for each in network.module.parameters())
