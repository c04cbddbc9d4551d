"""A move taken apart, to be told or shown one step at a time."""

from dataclasses import dataclass
from itertools import cycle, islice

from mancala_env.compiled.sides import unpack_side
from mancala_env.game import kernels
from mancala_env.game.rules import packed
from mancala_env.game.state import PLAYER_NAMES, State, bin_number, sides


@dataclass(frozen=True)
class Story:
    """Places are indices into `State.board`. A transfer is (from, to, stones)."""

    bin: int
    source: int
    path: list[int]
    captures: list[tuple[int, int, int]]
    sweeps: list[tuple[int, int, int]]
    free_turn: bool
    after: State

    def sentences(self) -> list[str]:
        pits = self.after.rules.pits
        name = PLAYER_NAMES[self.source > pits]
        told = [f"{name} sows {_stones(len(self.path))} from bin {self.bin}."]
        if self.captures:
            told.append(f"{name} captures {_stones(sum(each[2] for each in self.captures))}!")
        if self.free_turn:
            told.append(f"Free turn: {name} moves again.")
        if self.sweeps:
            taker = PLAYER_NAMES[self.sweeps[0][1] > pits]
            left = _stones(sum(each[2] for each in self.sweeps))
            told.append(f"One side is empty, so {taker} sweeps up the last {left}.")
        return told


def _stones(count: int) -> str:
    return f"{count} stone{'s' * (count != 1)}"


def tell(state: State, action: int) -> Story:
    after = state.play(action)
    rules, pits = packed(state.rules), state.rules.pits
    mine, theirs = state.player * (pits + 1), (1 - state.player) * (pits + 1)
    my_store, their_store = mine + pits, theirs + pits
    lap = [*range(mine, my_store + state.rules.sow_store), *range(theirs, their_store)]
    places = [*range(mine, my_store), *range(theirs, their_store)]

    def counts(own: int, other: int) -> tuple[int, ...]:
        return unpack_side(own, pits) + unpack_side(other, pits)

    own, other, _, last = kernels.sow(rules, *sides(state), action)
    sown = counts(own, other)
    own, other, _ = kernels.capture(rules, own, other, last)
    left = counts(own, other)
    taker = my_store if after.is_over and kernels.sweep(rules, own, other)[0] else their_store
    return Story(
        bin_number(pits, state.player, action),
        mine + action,
        list(islice(cycle(lap), action + 1, action + 1 + state.board[mine + action])),
        [(at, my_store, was) for at, was, now in zip(places, sown, left, strict=True) if was > now],
        [(at, taker, now) for at, now in zip(places, left, strict=True) if now and after.is_over],
        after.player == state.player and not after.is_over,
        after,
    )
