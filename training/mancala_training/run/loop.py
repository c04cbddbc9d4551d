"""The training loop that both algorithms share: budgets, evaluation, saving and resuming."""

import signal
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import torch
from torch.utils.tensorboard import SummaryWriter

from mancala_agents.network import checkpoint
from mancala_agents.network.forward import Network
from mancala_agents.progress import progress_bar
from mancala_agents.shards import single_threaded_blas
from mancala_env.compiled import threads
from mancala_training.config.algorithms import LEARNERS
from mancala_training.config.inputs import Inputs, pick_device
from mancala_training.config.schema import Config
from mancala_training.learners.interface import Learner, Snapshot, Stopwatch
from mancala_training.run import folder as run_folder
from mancala_training.run import validation
from mancala_training.run.folder import Row

_SECONDS_BETWEEN_SAVES = 30
_one_run_at_a_time = threading.Lock()  # torch and SB3 draw on the process's global generators.


def run(config: Config, inputs: Inputs, folder: Path, *, quiet: bool = False) -> None:
    """Train until a budget is spent, going on from what the folder holds.

    Ctrl-C and SIGTERM save first, then raise `KeyboardInterrupt`.
    """
    with _one_run_at_a_time, _process_set_up(config), _interruption() as interrupted:
        _Run(config, inputs, folder, quiet).train(interrupted)
    if interrupted.is_set():
        raise KeyboardInterrupt


class _Run:
    def __init__(self, config: Config, inputs: Inputs, folder: Path, quiet: bool) -> None:
        self._config, self._folder, self._quiet = config, folder, quiet
        self._stopwatch = Stopwatch()
        self._learner = _new_learner(config, inputs, self._stopwatch)
        self._validation = validation.Validation(config, inputs)
        self._rows: list[Row] = []
        self._best = self._learner.network()
        self._seconds = 0.0
        if snapshot := run_folder.load_snapshot(folder):
            self._restore(snapshot)

    def train(self, interrupted: threading.Event) -> None:
        learner, every = self._learner, self._config.evaluation.every
        started = (saved := time.monotonic()) - self._seconds
        # Events from after the last save belong to steps that are about to be taken again.
        board = SummaryWriter(str(self._folder), purge_step=learner.steps + bool(self._rows))
        losses: Mapping[str, float] = {}
        with board, progress_bar(f"Training {self._folder}", 1) as show:
            if not self._rows:
                self._evaluate(losses, board)
            while self._spent() < 1 and not interrupted.is_set():
                before = learner.steps
                losses = learner.advance()
                self._seconds = time.monotonic() - started
                if learner.steps // every > before // every:
                    self._evaluate(losses, board)
                if time.monotonic() - saved > _SECONDS_BETWEEN_SAVES:
                    self._save()
                    saved = time.monotonic()
                show(
                    self._spent(), f"{learner.steps:,} steps, {validation.summary(self._rows[-1])}"
                )
            if self._rows[-1]["steps"] < learner.steps and not interrupted.is_set():
                self._evaluate(losses, board)
            self._save()

    def _spent(self) -> float:
        steps, minutes = self._config.steps, self._config.minutes
        return max(
            self._learner.steps / steps if steps else 0,
            self._seconds / 60 / minutes if minutes else 0,
        )

    def _evaluate(self, losses: Mapping[str, float], board: SummaryWriter) -> None:
        network, steps = self._learner.network(), self._learner.steps
        with self._stopwatch("evaluation"):
            figures = {**self._validation.measure(network), **losses}
        figures |= {f"seconds_{name}": spent for name, spent in self._stopwatch.seconds.items()}
        row = {"steps": steps, "minutes": self._seconds / 60, **figures}
        self._rows.append(row)
        if self._best_row() is row:
            self._best = network
        for name, value in figures.items():
            board.add_scalar(name, value, steps)
        if not (self._quiet or sys.stderr.isatty()):
            progress = f"{row['minutes']:5.1f} min {steps:>13,} steps: {validation.summary(row)}"
            print(progress, file=sys.stderr)
        self._save()

    def _best_row(self) -> Row:
        return max(reversed(self._rows), key=validation.merit)

    def _save(self) -> None:
        """The snapshot goes first, and everything else can be written again from it."""
        learner, config = self._learner, self._config
        with self._stopwatch("saving"):
            snapshot = {
                "learner": learner.snapshot(),
                "best": self._best.weights,
                "rows": self._rows,
                "seconds": self._seconds,
                "stopwatch": self._stopwatch.seconds,
            }
            run_folder.save_snapshot(self._folder, snapshot)
            for name, network, steps in (
                (checkpoint.LAST, learner.network(), learner.steps),
                (checkpoint.BEST, self._best, int(self._best_row()["steps"])),
            ):
                saved = checkpoint.Checkpoint(network, config.rules, config.resolved(), steps)
                saved.save(self._folder / name)
            run_folder.write_csv(self._folder / run_folder.METRICS, self._rows)

    def _restore(self, snapshot: Snapshot) -> None:
        self._learner.restore(snapshot["learner"])
        self._best = Network(self._best.architecture, snapshot["best"])
        self._rows, self._seconds = snapshot["rows"], snapshot["seconds"]
        self._stopwatch.seconds.update(snapshot["stopwatch"])


def _new_learner(config: Config, inputs: Inputs, stopwatch: Stopwatch) -> Learner:
    make = resolve_name(LEARNERS[config.algorithm])
    learner: Learner = make(config, inputs, pick_device(config), stopwatch)
    return learner


@contextmanager
def _process_set_up(config: Config) -> Iterator[None]:
    """Seed the global generators and set the threads, and put both back afterwards."""
    count, torch_threads = config.threads or threads.count(), torch.get_num_threads()
    numpy_state = np.random.get_state()  # noqa: NPY002
    try:
        torch.set_num_threads(count)
        with threads.limited(count), single_threaded_blas(), torch.random.fork_rng(devices=[]):
            torch.manual_seed(config.seed)
            yield
    finally:
        torch.set_num_threads(torch_threads)
        np.random.set_state(numpy_state)  # noqa: NPY002


@contextmanager
def _interruption() -> Iterator[threading.Event]:
    """Turn a first Ctrl-C or SIGTERM into a request to stop. Another Ctrl-C is not held back."""
    interrupted = threading.Event()

    def note(number: int, _frame: object) -> None:
        if interrupted.is_set() and number == signal.SIGINT:
            raise KeyboardInterrupt
        interrupted.set()

    in_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if in_main else ()
    before = {number: signal.signal(number, note) for number in numbers}
    try:
        yield interrupted
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
