"""An agent's answers to UCI's `go`. The conversation itself is in the CLI's `uci_session.py`."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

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


class _GameSoFar(NamedTuple):
    start: State
    moves: tuple[int, ...]

    def states(self) -> list[State]:
        return list(accumulate(self.moves, State.play, initial=self.start))


class Thinker:
    def __init__(self, spec: str, seed: int | None) -> None:
        warm_up(oware_notation.RULES)  # First: `any_move` may be needed while the agent compiles.
        self._agent = ready(spec, oware_notation.RULES)
        self._name = spec
        self._rng = np.random.default_rng(seed)
        self.new_game()

    def new_game(self) -> None:
        agent = _OnHostsClock(self._agent) if has_memory(self._agent) else self._agent
        self._mover = Mover(agent, self._name)
        self._game: _GameSoFar | None = None

    def best_move(self, position: Sequence[str], limits: Mapping[str, int]) -> list[str]:
        """The lines to answer with. `position` is the words after the command `position`."""
        try:
            game = _read(position)
        except InputError as error:
            return [f"info string {error}", NO_MOVE]
        state = game.states()[-1]
        if state.is_over:
            return [NO_MOVE]
        if self._game:
            game = _with_its_beginning(game, known=self._game)
        if isinstance(self._mover.agent, _OnHostsClock):
            self._mover.agent.seconds = _seconds(limits, state.player)
        action = self._mover.choose(game.start, game.moves, self._rng)
        self._game = _GameSoFar(game.start, (*game.moves, action))
        return [f"bestmove {oware_notation.letter(state.player, action)}"]

    def close(self) -> None:
        Mover(self._agent, self._name).close()


class _OnHostsClock:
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
        state = _read(position).states()[-1]
    except InputError:
        return NO_MOVE
    legal = state.legal_actions()
    return f"bestmove {oware_notation.letter(state.player, legal[0])}" if legal else NO_MOVE


def _read(words: Sequence[str]) -> _GameSoFar:
    """`startpos` or `fen TEXT`, and then perhaps `moves` and their letters."""
    end = words.index("moves") if "moves" in words else len(words)
    start_words, move_words = words[:end], words[end + 1 :]
    if "fen" in start_words[:-1]:
        start = oware_notation.from_fen(start_words[start_words.index("fen") + 1])
    elif "startpos" in start_words:
        start = State.initial(oware_notation.RULES)
    else:
        raise InputError(f"expected startpos or fen TEXT, not {shown(' '.join(words))}")
    state = start
    moves = []
    for letter in "".join(move_words):
        action = oware_notation.action_of(letter, state)
        moves.append(action)
        state = state.play(action)
    return _GameSoFar(start, tuple(moves))


def _with_its_beginning(told: _GameSoFar, known: _GameSoFar) -> _GameSoFar:
    """Hosts send only the moves since the last capture, but a player may want the whole game.

    If what we were told is how the known game ends, perhaps after one reply, it is that game.
    """
    known_states = known.states()
    told_states = told.states()
    last = known_states[-1]
    continuations = [(known.moves, known_states)]
    for reply in last.legal_actions():
        continuations.append(((*known.moves, reply), [*known_states, last.play(reply)]))
    for moves, states in continuations:
        if states[-len(told_states) :] == told_states and not states[-1].is_over:
            return _GameSoFar(known.start, moves)
    return told


def _seconds(limits: Mapping[str, int], player: int) -> float | None:
    """The time for this move, from the limits of `go`. Those are in milliseconds."""
    colour = "w" if player == 0 else "b"
    times: list[float] = []
    if "movetime" in limits:
        times.append(limits["movetime"])
    if f"{colour}time" in limits:
        time_left = limits[f"{colour}time"]
        moves_to_go = max(limits.get("movestogo", _MOVES_TO_GO), 1)
        increment = limits.get(f"{colour}inc", 0)
        times.append(min(time_left / moves_to_go + increment, time_left / 2))
    return max(min(times) / 1000, _LEAST_SECONDS) if times else None
