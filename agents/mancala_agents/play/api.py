"""What the browser board may ask. The page holds its own game, so two tabs are two games."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from mancala_agents.network import pretrained
from mancala_agents.play import advice
from mancala_agents.play.advice import Adviser
from mancala_agents.play.story import tell
from mancala_agents.play.terminal_game import PERSON
from mancala_agents.players.specs import make_agent
from mancala_agents.storage import records
from mancala_env.agent import Agent, checked_act
from mancala_env.envs.options import MAX_MOVES
from mancala_env.errors import InputError, whole_number
from mancala_env.game.rules import Rules
from mancala_env.game.state import State, mover_view
from mancala_env.render.text import status

Json = dict[str, Any]

# Every one of these answers within about a second.
_BUILT_IN = {
    "random": "Random",
    "greedy": "Greedy",
    "heuristic": "Heuristic",
    "alphabeta:depth=4": "Alpha-beta, depth 4",
    "alphabeta:depth=8": "Alpha-beta, depth 8",
    "alphabeta:seconds=0.5": "Alpha-beta, half a second",
    "mcts:simulations=10000": "Monte Carlo tree search",
    "pretrained": "Pretrained network",
    "pretrained:simulations=400": "Pretrained, with search",
    "perfect": "Solver, one second a move",
}


class Api:
    """The page names a player by its place in the menu, so it never sends a spec or a path."""

    def __init__(
        self,
        start: State,
        specs: Sequence[str],
        people: Sequence[bool],
        rng: np.random.Generator,
        record: Path | None,
    ) -> None:
        self._start, self._rng, self._record = start, rng, record
        self._menu = list(dict.fromkeys([PERSON, *_BUILT_IN, *specs]))
        self._seats = [self._menu.index(PERSON if person else specs[0]) for person in people]
        self._one_at_a_time = Lock()

    def setup(self, _request: Json) -> Json:
        labels = {PERSON: "Human", **_BUILT_IN}
        return {
            "players": [labels.get(spec, spec) for spec in self._menu],
            "seats": self._seats,
            "rules": asdict(self._start.rules),
            "first": self._start.player,
            "max_moves": MAX_MOVES,
        }

    def start(self, request: Json) -> Json:
        """Fails now, and not in mid-game, if a player cannot play under the rules."""
        state = State.initial(request["rules"], request["first"])
        specs = [self._spec(seat) for seat in request["seats"]]
        seats, notes = [], []
        for spec in specs:
            if spec.startswith("pretrained") and not pretrained.exists(state.rules):
                spec = advice.default_opponent(state.rules)
                notes = ["No pretrained network fits these rules, so alpha-beta steps in."]
            if spec != PERSON:
                _agent(spec, state.rules)
            seats.append(self._menu.index(spec))
        return {"state": _shown(state), "seats": seats, "notes": notes}

    def move(self, request: Json) -> Json:
        """Play the request's action, or else let its player choose one."""
        state = _unfinished(request)
        if "action" in request:
            action = request["action"]
        else:
            spec = self._spec(request["player"])
            with self._one_at_a_time:
                board = np.array([mover_view(state)])
                action = int(
                    checked_act(_agent(spec, state.rules), spec, state.rules, board, self._rng)[0]
                )
        story = tell(state, action)
        steps = {name: value for name, value in vars(story).items() if name != "after"}
        return steps | {"action": action, "told": story.sentences(), "state": _shown(story.after)}

    def analyse(self, request: Json) -> Json:
        state = _unfinished(request)
        with self._one_at_a_time:
            values = _adviser(state.rules).advise(state)
        return {"values": {action: asdict(each) for action, each in values.items()}}

    def record(self, request: Json) -> Json:
        first, second = map(self._spec, request["seats"])
        start = State.parse(request["position"], request["rules"])
        game = records.GameRecord(start, (first, second), tuple(request["moves"]))
        line = game.as_line()
        if self._record:
            with self._one_at_a_time:
                records.append(self._record, [game])
        return {"line": line}

    def _spec(self, place: object) -> str:
        return self._menu[whole_number("player", place, 0, len(self._menu) - 1)]


def _unfinished(request: Json) -> State:
    state = State.parse(request["position"], request["rules"])
    if state.is_over:
        raise InputError("the game is over")
    return state


def _shown(state: State) -> Json:
    return {
        "position": str(state),
        "board": state.board,
        "player": state.player,
        "legal": state.legal_actions(),
        "over": state.is_over,
        "status": status(state),
    }


@lru_cache(maxsize=2)
def _adviser(rules: Rules) -> Adviser:
    return Adviser(rules)


@lru_cache(maxsize=16)
def _agent(spec: str, rules: Rules) -> Agent:
    # The real `perfect` has no limit on its effort.
    return _adviser(rules) if spec.partition(":")[0] == "perfect" else make_agent(spec, rules)
