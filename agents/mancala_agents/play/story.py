"""A move taken apart, to be told or shown one step at a time."""

from collections import Counter
from dataclasses import dataclass

from mancala_env.compiled.sides import unpack_side
from mancala_env.game.rules import game_of, packed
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
        told = [f"{name} sows {self._stones(len(self.path))} from bin {self.bin}."]
        if self.captures:
            told.append(f"{name} captures {self._stones(sum(each[2] for each in self.captures))}!")
        if self.free_turn:
            told.append(f"Free turn: {name} moves again.")
        for seat, taker in enumerate(PLAYER_NAMES):
            if left := sum(count for _, store, count in self.sweeps if (store > pits) == seat):
                told.append(f"The game ends, and {taker} sweeps up the last {self._stones(left)}.")
        if self.after.is_over and sum(self.after.scores) < sum(self.after.board):
            told.append("The position has come back, so the game ends as it stands.")
        return told

    def _stones(self, count: int) -> str:
        return f"{count} {game_of(self.after.rules).stone}{'s' * (count != 1)}"


def tell(state: State, action: int) -> Story:
    after, pits = state.play(action), state.rules.pits
    mine, size = state.player * (pits + 1), len(state.board)
    stores = mine + pits, (mine + size - 1) % size  # The mover's, then the opponent's.
    places = [(mine + index) % size for index in range(size - 1) if index != pits]
    viewed, own, other = game_of(state.rules).trace(packed(state.rules), *sides(state), action)
    path = [(mine + index) % size for index in viewed]
    sown = Counter(path) + Counter(
        {at: state.board[at] for at in range(size) if at != mine + action}
    )
    left = dict(zip(places, unpack_side(own, pits) + unpack_side(other, pits), strict=True))
    captures = [(at, stores[0], sown[at] - now) for at, now in left.items() if sown[at] > now]
    # Whatever else the mover's store gained is leftovers, which come from their own side first.
    owed = after.board[stores[0]] - sown[stores[0]] - sum(each[2] for each in captures)
    sweeps = []
    for at, now in left.items():
        if now > after.board[at]:
            sweeps.append((at, stores[owed <= 0], now))
            owed -= now
    free_turn = after.player == state.player and not after.is_over
    number = bin_number(pits, state.player, action)
    return Story(number, mine + action, path, captures, sweeps, free_turn, after)
