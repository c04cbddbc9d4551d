"""What a run borrows from its process, and gives back: generators, threads and signals."""

import random
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

from mancala_env.compiled import threads
from mancala_env.compiled.shards import single_threaded_blas
from mancala_training.config.inputs import pick_device
from mancala_training.config.schema import Config
from mancala_training.learners.interface import Snapshot

_one_run_at_a_time = threading.RLock()  # Runs draw on the process's global generators.


class Generators:
    """The global random generators, which a run and its caller each have their own state of."""

    def __init__(self, device: str) -> None:
        self._cuda = device == "cuda"
        self.callers = self.state()

    def seed(self, seed: int) -> None:
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002
        torch.default_generator.manual_seed(seed)
        if self._cuda:
            torch.cuda.manual_seed(seed)

    def state(self) -> Snapshot:
        state = {
            "python": random.getstate(),
            "numpy": np.random.get_state(legacy=False),  # noqa: NPY002
            "torch": torch.get_rng_state().numpy(),
        }
        if self._cuda:
            state["cuda"] = torch.cuda.get_rng_state().numpy()
        return state

    def restore(self, state: Snapshot) -> None:
        """An older file, or one from another device, has only some of them."""
        if "python" in state:
            version, words, gaussian = state["python"]
            random.setstate((version, tuple(words), gaussian))
        if "numpy" in state:
            np.random.set_state(state["numpy"])  # noqa: NPY002
        if "torch" in state:
            torch.set_rng_state(torch.tensor(state["torch"]))
        if "cuda" in state and self._cuda:
            torch.cuda.set_rng_state(torch.tensor(state["cuda"]))

    @contextmanager
    def undisturbed(self) -> Iterator[None]:
        """Whatever is drawn meanwhile makes no difference to the run."""
        ours = self.state()
        try:
            yield
        finally:
            self.restore(ours)

    @contextmanager
    def as_the_callers(self) -> Iterator[None]:
        """The caller's own code draws from the caller's own streams."""
        with self.undisturbed():
            self.restore(self.callers)
            yield
            self.callers = self.state()


@contextmanager
def borrowed(config: Config) -> Iterator[Generators]:
    """Seed the global generators and set the threads, and put both back afterwards.

    torch's own threads spin while they wait for each other, which on a busy machine is ruinous.
    So the built-in learners share their work among ours, and users' code gets torch's on request.
    """
    users_code = config.network.factory or config.section == "learner"
    with _one_run_at_a_time:
        generators = Generators(pick_device(config))
        torch_threads = torch.get_num_threads()
        try:
            torch.set_num_threads(config.threads if users_code and config.threads else 1)
            generators.seed(config.seed)
            with (
                threads.limited(config.threads or threads.count()),
                single_threaded_blas(),
                torch.enable_grad(),
            ):
                yield generators
        finally:
            torch.set_num_threads(torch_threads)
            generators.restore(generators.callers)


@contextmanager
def interruption() -> Iterator[threading.Event]:
    """Turn a first Ctrl-C or SIGTERM into a request to stop. Another Ctrl-C is not held back."""
    interrupted = threading.Event()

    def note(number: int, _frame: object) -> None:
        if interrupted.is_set() and number == signal.SIGINT:
            raise KeyboardInterrupt
        interrupted.set()

    before = {}
    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGINT, signal.SIGTERM):
            # A handler that was not set from Python shows as None, and could not be put back.
            if signal.getsignal(number) is not None:
                before[number] = signal.signal(number, note)
    try:
        yield interrupted
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    if interrupted.is_set():
        raise KeyboardInterrupt
