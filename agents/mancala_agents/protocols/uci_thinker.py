"""An agent's answers to UCI's `go`. The conversation itself is in the CLI's `uci_session.py`."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from mancala_agents.arena.isolated import warm_up
from mancala_agents.players.isolation import ready
from mancala_env.agent import Mover, Turn, has_memory
from mancala_env.errors import InputError, shown
from mancala_env.game import oware_notation
from mancala_env.game.state import State

NO_MOVE = "bestmove 0000"
_MOVES_TO_GO = 30  # What a game clock is shared among, unless we are told.
_LEAST_SECONDS = 0.001

_Game = tuple[State, tuple[int, ...]]  # A start and the moves since.


class Thinker:
    def __init__(self, spec: str, seed: int | None) -> None:
        warm_up(
            oware_notation.RULES
        )  # First, since `any_move` may be needed while the agent compiles.
        self._agent, self._name = ready(spec, oware_notation.RULES), spec
        self._rng = np.random.default_rng(seed)
        self.new_game()

    def new_game(self) -> None:
        agent = _Unhurried(self._agent) if has_memory(self._agent) else self._agent
        self._mover = Mover(agent, self._name)
        self._game: _Game | None = None

    def best_move(self, position: Sequence[str], limits: Mapping[str, int]) -> list[str]:
        try:
            game = _read(position)
        except InputError as error:
            return [f"info string {error}", NO_MOVE]
        if (state := _states(game)[-1]).is_over:
            return [NO_MOVE]
        start, moves = _whole(self._game, game) if self._game else game
        if isinstance(self._mover.agent, _Unhurried):
            self._mover.agent.seconds = _seconds(limits, state.player)
        action = self._mover.choose(start, moves, self._rng)
        self._game = start, (*moves, action)
        return [f"bestmove {oware_notation.letter(state.player, action)}"]

    def close(self) -> None:
        Mover(self._agent, self._name).close()


class _Unhurried:
    """A player that is told its time, and is never late by our clock. The host keeps its own."""

    def __init__(self, player: Any) -> None:
        self._player = player
        self.seconds: float | None = None

    def begin(self, start: State, seat: int) -> None:
        if hasattr(self._player, "begin"):
            self._player.begin(start, seat)

    def choose(self, turn: Turn) -> Any:
        return self._player.choose(turn._replace(seconds=self.seconds))


def any_move(position: Sequence[str]) -> str:
    """What is owed for a search that was stopped before the agent had a move."""
    try:
        state = _states(_read(position))[-1]
    except InputError:
        return NO_MOVE
    legal = state.legal_actions()
    return f"bestmove {oware_notation.letter(state.player, legal[0])}" if legal else NO_MOVE


def _read(words: Sequence[str]) -> _Game:
    end = words.index("moves") if "moves" in words else len(words)
    if "fen" in words[: end - 1]:
        start = oware_notation.from_fen(words[words.index("fen") + 1])
    elif "startpos" in words[:end]:
        start = State.initial(oware_notation.RULES)
    else:
        raise InputError(f"expected startpos or fen TEXT, not {shown(' '.join(words))}")
    state, moves = start, []
    for move in "".join(words[end + 1 :]):
        moves.append(oware_notation.action_of(move, state))
        state = state.play(moves[-1])
    return start, tuple(moves)


def _states(game: _Game) -> list[State]:
    return list(accumulate(game[1], State.play, initial=game[0]))


def _whole(known: _Game, told: _Game) -> _Game:
    """Hosts send only the moves since the last capture. They may be the end of the known game."""
    (start, moves), states, tail = known, _states(known), _states(told)
    for reply in ((), *((action,) for action in states[-1].legal_actions())):
        whole = states + [states[-1].play(action) for action in reply]
        if whole[-len(tail) :] == tail and not whole[-1].is_over:
            return start, moves + reply
    return told


def _seconds(limits: Mapping[str, int], player: int) -> float | None:
    times: list[float] = [limits["movetime"]] if "movetime" in limits else []
    if (left := limits.get("wb"[player] + "time")) is not None:
        share = left / max(limits.get("movestogo", _MOVES_TO_GO), 1)
        times.append(min(share + limits.get("wb"[player] + "inc", 0), left / 2))
    return max(min(times) / 1000, _LEAST_SECONDS) if times else None
