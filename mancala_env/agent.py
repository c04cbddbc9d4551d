"""What the environments and the evaluation ask of a player."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, NamedTuple, Protocol, runtime_checkable
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from mancala_env import clock
from mancala_env.arrays import Integers
from mancala_env.compiled.jit import kernel
from mancala_env.compiled.masks import has_action
from mancala_env.errors import Fault, IllegalMoveError, shown
from mancala_env.game.kernels import Packed, legal, pit_count, read_board
from mancala_env.game.rules import Rules, packed
from mancala_env.game.state import State, mover_view


@runtime_checkable
class Agent(Protocol):
    """Anything with an `act` method can play: as an opponent, in a match or in a tournament.

    A player that needs to know its game has `choose(turn)` in the place of `act`, and may have
    `begin(start, seat)` and `close()`. docs/agents.md describes both kinds.
    """

    def act(self, boards: NDArray[Any], rng: np.random.Generator) -> NDArray[Any]:
        """Choose a legal action `(N,)` for each unfinished board `(N, 2 * pits + 2)`.

        A board is the mover's pits, their store, the opponent's pits and the opponent's store.
        `boards` is int64, and the agent's to change. `rules.action_masks` says what is legal.
        """
        ...


class Turn(NamedTuple):
    """What a player's `choose` is given: one move of one game.

    state    the position, with the history that the repetition rule needs
    start    the position that the game began from
    moves    both players' actions since then
    seconds  the time for this move, or None
    rng      a NumPy generator; draw from it, and a seed repeats the game
    """

    state: State
    start: State
    moves: tuple[int, ...]
    seconds: float | None
    rng: np.random.Generator


def can_play(agent: object) -> bool:
    return hasattr(agent, "act") or hasattr(agent, "choose")


def has_memory(agent: object) -> bool:
    """Whether it plays by `choose`. Beside `act` and with no `begin`, that is only a helper."""
    return hasattr(agent, "choose") and (hasattr(agent, "begin") or not hasattr(agent, "act"))


def allowance(seconds: float) -> float:
    """When a move is late. A player who uses all of its time must still get the answer to us."""
    return 1.1 * seconds + 0.1


_last_to_begin: "WeakValueDictionary[int, Mover]" = WeakValueDictionary()
"""For each player with memory, by its `id`: the mover that last began a game with it."""


class Mover:
    """Asks an agent of either kind for the moves of one game at a time."""

    def __init__(self, agent: Any, name: str) -> None:
        self.agent = agent
        self.name = name
        self._game: tuple[State, int] | None = None  # The start, and the agent's seat.

    def __getstate__(self) -> dict[str, Any]:
        if self._is_remembered():
            return vars(self)
        return vars(self) | {"_game": None}  # So that the copy begins its game again.

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self._game and has_memory(self.agent):
            _last_to_begin.setdefault(id(self.agent), self)

    def begin(self, start: State, seat: int) -> None:
        self._game = start, seat
        self._state = start
        self._moves: tuple[int, ...] = ()
        if has_memory(self.agent):
            _last_to_begin[id(self.agent)] = self
            if hasattr(self.agent, "begin"):
                _called(self.name, self.agent.begin, start, seat)

    def is_in_another_game(self) -> bool:
        """Whether another mover has begun a game with the same object, and not ended it."""
        return _last_to_begin.get(id(self.agent), self) is not self

    def _is_remembered(self) -> bool:
        """False if the agent has been taken for another game since this one began."""
        return _last_to_begin.get(id(self.agent)) is self or not has_memory(self.agent)

    def end(self) -> None:
        self._game = None
        if _last_to_begin.get(id(self.agent)) is self:
            del _last_to_begin[id(self.agent)]

    def choose(
        self,
        start: State,
        moves: Sequence[int],
        rng: np.random.Generator,
        seconds: float | None = None,
    ) -> int:
        """A legal action. If the moves do not continue the agent's game, a new game begins."""
        moves = tuple(moves)
        agent = self.agent
        name = self.name
        continues = self._continues(start, moves)
        if continues:
            state = reduce(State.play, moves[len(self._moves) :], self._state)
        else:
            state = reduce(State.play, moves, start)
        if not (continues and self._game == (start, state.player) and self._is_remembered()):
            self.begin(start, state.player)

        started = clock.now() if seconds else 0
        if has_memory(agent):
            answer = _called(name, agent.choose, Turn(state, start, moves, seconds, rng))
        else:
            answer = answers(agent, name, state.rules, np.array([mover_view(state)]), rng).item()
        if seconds:
            spent = clock.now() - started
            if spent > allowance(seconds):
                raise Fault(f"agent {name!r} took {spent:.2f} seconds, and had {seconds:g}", "late")

        try:
            self._state = state.play(answer)
        except IllegalMoveError:
            raise illegal(name, answer, state) from None
        self._moves = (*moves, int(answer))
        return self._moves[-1]

    def _continues(self, start: State, moves: tuple[int, ...]) -> bool:
        """False after an undo, for example."""
        if self._game is None:
            return False
        return self._game[0] == start and moves[: len(self._moves)] == self._moves

    def close(self) -> None:
        self.end()
        if has_memory(self.agent) and hasattr(self.agent, "close"):
            _called(self.name, self.agent.close)


def answers(
    agent: Any, name: str, rules: Rules, boards: Integers, rng: np.random.Generator
) -> Integers:
    """An action for each board, legal or not. To a player with memory each is a new game."""
    if has_memory(agent):
        states = (State(rules, board) for board in boards)
        return np.array([_first_move(Mover(agent, name), state, rng) for state in states])
    # The agent may write on its copy.
    actions = _called(name, lambda: np.asarray(agent.act(boards.copy(), rng)))
    if actions.shape != (len(boards),) or actions.dtype.kind not in "iu":
        raise Fault(
            f"agent {name!r} must return {len(boards)} integers, one for each board, "
            f"not {actions.dtype} of shape {actions.shape}"
        )
    return np.ascontiguousarray(actions, np.int64)


def _first_move(mover: Mover, state: State, rng: np.random.Generator) -> int:
    """The action in a game that starts from this state, or -1 if it is illegal."""
    try:
        return mover.choose(state, (), rng)
    except Fault as fault:
        if fault.kind != "illegal":
            raise
        return -1


def checked_act(
    agent: Agent, name: str, rules: Rules, boards: Integers, rng: np.random.Generator
) -> Integers:
    """Ask for actions, and blame the agent by name for an exception or an illegal move."""
    actions = answers(agent, name, rules, boards, rng)
    refused = illegal_rows(rules, boards, actions)
    if len(refused):
        row = refused[0]
        raise illegal(name, int(actions[row]), State(rules, boards[row]))
    return actions


def illegal_rows(rules: Rules, boards: Integers, actions: Integers) -> Integers:
    rows = np.empty(len(boards), np.int64)
    return rows[: _list_illegal(packed(rules), boards, actions, rows)]


def illegal(name: str, action: object, state: State) -> Fault:
    return Fault(f"agent {name!r} chose the illegal action {shown(action)} in {state}", "illegal")


def _called(name: str, method: Callable[..., Any], *arguments: object) -> Any:
    try:
        return method(*arguments)
    except Fault:
        raise
    except (Exception, SystemExit) as error:
        raise Fault(f"agent {name!r} raised {type(error).__name__}: {error}") from error


@kernel
def _list_illegal(rules: Packed, boards: Integers, actions: Integers, rows: Integers) -> int:
    pits = pit_count(rules)
    count = 0
    for row in range(len(boards)):
        own, other, _ = read_board(rules, boards[row])
        if not (0 <= actions[row] < pits and has_action(legal(rules, own, other), actions[row])):
            rows[count] = row
            count += 1
    return count
