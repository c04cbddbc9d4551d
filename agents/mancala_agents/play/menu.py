"""The players that the browser may choose from, and where each of them does its thinking."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from threading import Event, Lock

import numpy as np

from mancala_agents.network import pretrained
from mancala_agents.play.workers import Abandoned, Workers
from mancala_agents.players.isolation import loaded
from mancala_agents.players.specs import built_in_name
from mancala_agents.search.analysis import Analysis, Analyst
from mancala_env.errors import InputError
from mancala_env.game.rules import Rules
from mancala_env.game.state import State

PERSON = "human"
DEFAULT_OPPONENT = "master:seconds=1"
HINT_SECONDS = 1.0

# The opponents that the page offers beside the board.
LEVELS = {
    "Easy": "greedy",
    "Medium": "alphabeta:depth=4",
    "Hard": "alphabeta:depth=8",
    "Master": DEFAULT_OPPONENT,
}

# Each name, with its label. Every one of these answers within about a second.
_BUILT_IN = {
    PERSON: "Human",
    "random": "Random",
    "greedy": "Greedy (easy)",
    "heuristic": "Heuristic",
    "alphabeta:depth=4": "Alpha-beta, depth 4 (medium)",
    "alphabeta:depth=8": "Alpha-beta, depth 8 (hard)",
    "alphabeta:seconds=0.5": "Alpha-beta, half a second",
    "mcts:simulations=10000": "Monte Carlo tree search",
    "pretrained": "Pretrained network",
    "pretrained:simulations=400": "Pretrained, with search",
    DEFAULT_OPPONENT: "Master, the strongest",
}

_mover = lru_cache(maxsize=16)(loaded)
_analyst = lru_cache(maxsize=2)(Analyst)


class Menu:
    """The built-in players, which take turns in this process, and the user's `specs`.

    Those may think for any length of time, so they do it in processes that can be ended.
    """

    def __init__(self, specs: Sequence[str], rng: np.random.Generator) -> None:
        self.names = list(dict.fromkeys([*_BUILT_IN, *specs]))
        self.labels = [_BUILT_IN.get(name, name) for name in self.names]
        self._rng = rng
        self._one_at_a_time = Lock()
        self._workers = Workers()

    def checked_name(self, name: object) -> str:
        if name not in self.names:
            raise InputError(
                f"this server does not offer {name!r}. Choose another player, or name that one "
                "when you start the server"
            )
        return str(name)

    def seat(self, name: str, rules: Rules, abandoned: Event) -> tuple[str, list[str]]:
        """Who plays for `name`, and what people should know of that. Fails if nobody can."""
        if built_in_name(name) == "pretrained" and not pretrained.exists(rules):
            stand_in = _BUILT_IN[DEFAULT_OPPONENT]
            note = f"No pretrained network fits these rules. Playing: {stand_in}."
            return DEFAULT_OPPONENT, [note]
        if name not in _BUILT_IN:
            return name, self._workers.warnings_of(name, rules, abandoned)
        return name, []

    def choose(self, name: str, start: State, moves: Sequence[int], abandoned: Event) -> int:
        if name == PERSON:
            raise InputError("a person's move needs an action")
        (rng,) = self._rng.spawn(1)
        if name not in _BUILT_IN:
            return self._workers.action_of(name, start, moves, rng, abandoned)
        with self._turn(abandoned):
            return _mover(name, start.rules).choose(start, moves, rng)

    def analyse(self, state: State, abandoned: Event) -> Analysis:
        with self._turn(abandoned):
            return _analyst(state.rules).analyse(state, HINT_SECONDS, every_move=True)

    @contextmanager
    def _turn(self, abandoned: Event) -> Iterator[None]:
        """Wait until no other search runs here, and give up if by then nobody is waiting."""
        with self._one_at_a_time:
            if abandoned.is_set():
                raise Abandoned
            yield
