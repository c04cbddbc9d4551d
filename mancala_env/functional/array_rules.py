"""The rules as array operations for NumPy, torch and JAX alike. Only relays branch on data.

Boards are as agents see them, in a signed type of at least 16 bits. They may have any leading
dimensions, which broadcast against those of the actions. Inside, a row of pits has the shape
`(..., pits)` and a number for each game `(..., 1)`. Nothing here knows a game's history.

A traced function cannot branch, so a count times a truth stands for "the count if so, or else 0".
"""

import sys
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

from array_api_compat import array_namespace

from mancala_env.arrays import CLOSED
from mancala_env.errors import InputError
from mancala_env.game.rules import Rules, closed_pits_of, game_of

Array: TypeAlias = Any


class ArrayMove(NamedTuple):
    boards: Array  # As the next player sees them. `move` empties an ended game's pits.
    gain: Array  # The change in the mover's lead.
    sign: Array  # 1 if the mover goes again, or else -1.
    over: Array


class _Turn(NamedTuple):
    """A move's outcome, still as the mover sees it, and before any leftovers are taken."""

    own: Array
    other: Array
    gained: Array
    again: Array
    over: Array
    given: Array = 0  # To the opponent's store.


class ArrayRules:
    """What the games share. Each supplies `_legal` and `_play`."""

    HAS_LOOPS = False

    def __init__(self, rules: Rules, xp: Any, device: Any, stores_can_end_it: bool) -> None:
        self._stops_at_majority = stores_can_end_it and game_of(rules).stops_at_majority
        self.rules = rules
        self.pits = rules.pits
        self.device = device
        self.xp = array_namespace(xp.zeros(0))
        self._on_repetition = game_of(rules).on_repetition
        self._closes_pits = closed_pits_of(rules) is not None

    def stones(self, counts: Array) -> Array:
        """With 0 for each closed pit."""
        return counts * (counts != CLOSED) if self._closes_pits else counts

    def legal(self, boards: Array) -> Array:
        """Booleans `(..., pits)`. A finished board has no legal move."""
        return self._legal(*self._parts(boards))

    def move(self, boards: Array, actions: Array) -> ArrayMove:
        """Play one action on each board. An illegal one gives some board with the same stones."""
        xp = self.xp
        own, other, store, their_store = self._parts(boards)
        action = xp.astype(actions, boards.dtype)[..., None]
        turn = self._play(own, other, store - their_store, action)
        own_stones, other_stones = self.stones(turn.own), self.stones(turn.other)
        kept, given = self._leftovers(self._sum(own_stones), self._sum(other_stones))
        gained = turn.gained + kept * turn.over
        given = turn.given + given * turn.over
        mine = turn.own - own_stones * turn.over, store + gained
        theirs = turn.other - other_stones * turn.over, their_store + given
        again = turn.again & ~turn.over
        pairs = zip((*mine, *theirs), (*theirs, *mine), strict=True)
        after = xp.concat([xp.where(again, same, turned) for same, turned in pairs], axis=-1)
        sign = 2 * xp.astype(again, boards.dtype) - 1
        return ArrayMove(after, (gained - given)[..., 0], sign[..., 0], turn.over[..., 0])

    def stopped(self, moved: ArrayMove, repeated: Array) -> ArrayMove:
        """End the games in which the move has brought back a position."""
        boards = moved.boards
        gain = moved.gain
        if self._on_repetition == "take leftovers":
            own, other, store, their_store = self._parts(boards)
            kept, given = self._leftovers(self._sum(own), self._sum(other))
            swept = self.xp.concat([own * 0, store + kept, other * 0, their_store + given], axis=-1)
            boards = self.xp.where(repeated[..., None], swept, boards)
            gain = gain + (kept - given)[..., 0] * moved.sign * repeated
        return ArrayMove(boards, gain, moved.sign, moved.over | repeated)

    def _legal(self, own: Array, other: Array, store: Array, their_store: Array) -> Array:
        raise NotImplementedError

    def _play(self, own: Array, other: Array, lead: Array, action: Array) -> _Turn:
        raise NotImplementedError

    def _leftovers(self, own: Array, other: Array) -> tuple[Array, Array]:
        """What each store gains when a game ends with these totals in the rows."""
        return own, other

    def _parts(self, boards: Array) -> tuple[Array, Array, Array, Array]:
        """The mover's row, the opponent's row, the mover's store and the opponent's store."""
        pits = self.pits
        rows = boards[..., :pits], boards[..., pits + 1 : -1]
        return *rows, boards[..., pits : pits + 1], boards[..., -1:]

    def _numbers(self, like: Array) -> Array:
        return self.xp.arange(self.pits, dtype=like.dtype, device=self.device)

    def _sum(self, row: Array) -> Array:
        return self.xp.sum(row, axis=-1, keepdims=True, dtype=row.dtype)


class _Kalah(ArrayRules):
    def __init__(self, rules: Rules, xp: Any, device: Any, stores_can_end_it: bool) -> None:
        super().__init__(rules, xp, device, stores_can_end_it)
        # The relay games lack some of the options, which are then None and play as by default.
        self._store = int(rules.sow_store is not False)
        self._free_turns = rules.free_turns is not False and self._store
        self._empty_capture = rules.empty_capture
        self._capturer_stays = rules.capturer_stays
        self._mover_ends = rules.ends == "mover"
        self._finisher_takes = rules.leftovers == "finisher"

    def _legal(self, own: Array, other: Array, store: Array, their_store: Array) -> Array:
        return own > 0 if self._mover_ends else (own > 0) & (self._sum(other) > 0)

    def _play(self, own: Array, other: Array, lead: Array, action: Array) -> _Turn:
        own, other, stored, last = self._sow(own, other, action)
        own, other, captured = self._capture(own, other, last)
        again = last == (self.pits if self._free_turns else -1)
        own_is_empty = self._sum(own) == 0
        other_is_empty = self._sum(other) == 0
        if self._mover_ends:
            over = self.xp.where(again, own_is_empty, other_is_empty)
        else:
            over = own_is_empty | other_is_empty
        return _Turn(own, other, stored + captured, again, over)

    def _sow(self, own: Array, other: Array, action: Array) -> tuple[Array, Array, Array, Array]:
        """Return both rows, the stones stored, and the last stone's place."""
        pits = self.pits
        pit = self._numbers(own)
        store = self._store
        # Places count from the mover's pit 0, through their store if it is sown, to the other row.
        reach = action + self._sum(own * (pit == action))
        laps = reach // (2 * pits + store)
        last = reach - laps * (2 * pits + store)
        own = own * (pit != action) + laps + (pit <= last) + (pit > action) - 1
        other = other + laps + (pit + pits + store <= last)
        return own, other, store * (laps + (last >= pits)), last

    def _capture(self, own: Array, other: Array, last: Array) -> tuple[Array, Array, Array]:
        facing = self.xp.flip(other, axis=-1)
        captures = (self._numbers(own) == last) & (own == 1)
        if not self._empty_capture:
            captures = captures & (facing > 0)
        captured = self._sum((facing if self._capturer_stays else facing + 1) * captures)
        own = own if self._capturer_stays else own * ~captures
        return own, self.xp.flip(facing * ~captures, axis=-1), captured

    def _leftovers(self, own: Array, other: Array) -> tuple[Array, Array]:
        return (other, own) if self._finisher_takes else (own, other)


class _Congkak(_Kalah):
    HAS_LOOPS = True

    def _sow(self, own: Array, other: Array, action: Array) -> tuple[Array, Array, Array, Array]:
        """Every game waits for the longest relay in the batch."""
        xp = self.xp
        pits = self.pits
        lap = 2 * pits + 1
        place = xp.arange(lap, dtype=own.dtype, device=self.device)

        def sow_once(ring: Array, last: Array, hand: Array) -> tuple[Array, Array, Array]:
            sown = hand // lap + ((place - last + lap - 1) % lap < hand % lap)
            ring = ring - hand * (place == last) + sown
            last = (last + hand) % lap
            pile = self._sum(ring * (place == last))
            return ring, last, pile * ((hand > 0) & (pile > 1) & (last != pits))

        ring = xp.concat([own, xp.zeros_like(own[..., :1]), other], axis=-1)
        first = sow_once(ring, action, self._sum(ring * (place == action)))
        ring, last, _ = _repeat(xp, lambda ring, last, hand: xp.any(hand > 0), sow_once, first)
        return ring[..., :pits], ring[..., pits + 1 :], ring[..., pits : pits + 1], last


class _Avalanche(_Congkak):
    def _capture(self, own: Array, other: Array, last: Array) -> tuple[Array, Array, Array]:
        return own, other, self.xp.zeros_like(last)


def _repeat(xp: Any, going: Callable[..., Array], step: Callable[..., Any], arrays: Any) -> Any:
    """A `while` loop that `jax.jit` and `torch.compile` can trace."""
    if "jax" in xp.__name__:
        loop = sys.modules["jax"].lax.while_loop
        return loop(lambda each: going(*each), lambda each: step(*each), arrays)
    if "torch" in xp.__name__ and sys.modules["torch"].compiler.is_compiling():
        return sys.modules["torch"].while_loop(going, step, arrays)
    while going(*arrays):
        arrays = step(*arrays)
    return arrays


class _TwosAndThrees(ArrayRules):
    """The sowing and capturing that Oware and Awari share."""

    def _sow(self, own: Array, other: Array, action: Array) -> tuple[Array, Array, Array]:
        """Return both rows, and the part of `other` that the last seed would capture."""
        pits = self.pits
        pit = self._numbers(own)
        seeds = self._sum(own * (pit == action))
        laps = (seeds - 1) * (seeds > 0) // (2 * pits - 1)
        end = action + 1 + seeds - laps * (2 * pits - 1)  # The place after the last one sown.
        on_the_way_out = (pit > action) & (pit < end)
        on_the_way_back = pit + 2 * pits < end
        own = (own + laps + on_the_way_out + on_the_way_back) * (pit != action)
        reached = pit + pits < end
        other = other + laps + reached
        # A pit that holds neither 2 nor 3 shields itself and all the pits before it.
        shields = reached & (other != 2) & (other != 3)
        shielded = self.xp.max((pit + 1) * shields, axis=-1, keepdims=True)
        return own, other, other * (reached & (pit >= shielded) & (end <= 2 * pits))


class _Oware(_TwosAndThrees):
    def _legal(self, own: Array, other: Array, store: Array, their_store: Array) -> Array:
        playable = self._playable(own, other)
        if self._stops_at_majority:
            playable = playable & (abs(store - their_store) <= self._sum(own + other))
        return playable

    def _playable(self, own: Array, other: Array) -> Array:
        feeds = own + self._numbers(own) >= self.pits
        return feeds | ((own > 0) & (self._sum(other) > 0))

    def _play(self, own: Array, other: Array, lead: Array, action: Array) -> _Turn:
        own, other, captured = self._sow(own, other, action)
        captured = captured * (self._sum(other - captured) > 0)  # Taking the whole row takes none.
        other = other - captured
        gained = self._sum(captured)
        over = self._sum(other * self._playable(other, own)) == 0
        if self._stops_at_majority:
            over = over | (abs(lead + gained) > self._sum(own + other))
        return _Turn(own, other, gained, self.xp.zeros_like(over), over)


class _Awari(_TwosAndThrees):
    def _legal(self, own: Array, other: Array, store: Array, their_store: Array) -> Array:
        every_action = self._numbers(own)[:, None]
        _, sown, captured = self._sow(own[..., None, :], other[..., None, :], every_action)
        sparing = (own > 0) & (self._sum(sown - captured)[..., 0] > 0)
        return sparing | ((own > 0) & (self._sum(own * sparing) == 0))

    def _play(self, own: Array, other: Array, lead: Array, action: Array) -> _Turn:
        own, other, captured = self._sow(own, other, action)
        over = self._sum(other - captured) == 0
        return _Turn(own, other - captured, self._sum(captured), self.xp.zeros_like(over), over)


class _Toguz(ArrayRules):
    """And Bestemshe, which has no tuzdyks."""

    def _legal(self, own: Array, other: Array, store: Array, their_store: Array) -> Array:
        if not self._stops_at_majority:
            return own > 0
        in_play = self._sum(self.stones(own) + self.stones(other))
        return (own > 0) & (abs(store - their_store) <= in_play)

    def _play(self, own: Array, other: Array, lead: Array, action: Array) -> _Turn:
        xp = self.xp
        pit = self._numbers(own)
        their_tuzdyk, my_tuzdyk = own == CLOSED, other == CLOSED
        own, other, last = self._sow(self.stones(own), self.stones(other), action)

        is_last = pit + self.pits == last
        taken = my_tuzdyk | (is_last & (other % 2 == 0))
        if self._closes_pits:
            has_none = ~xp.any(my_tuzdyk, axis=-1, keepdims=True)
            may_close = has_none & (pit != self.pits - 1) & ~their_tuzdyk
            my_tuzdyk = my_tuzdyk | (is_last & (other == 3) & may_close)
            taken = taken | my_tuzdyk
        gained = self._sum(other * taken)
        given = self._sum(own * their_tuzdyk)
        own, other = own * ~their_tuzdyk, other * ~taken

        over = self._sum(other) == 0
        if self._stops_at_majority:
            over = over | (abs(lead + gained - given) > self._sum(own + other))
        own, other = xp.where(their_tuzdyk, CLOSED, own), xp.where(my_tuzdyk, CLOSED, other)
        return _Turn(own, other, gained, xp.zeros_like(over), over, given)

    def _sow(self, own: Array, other: Array, action: Array) -> tuple[Array, Array, Array]:
        """Return both rows, and the last stone's place. Places count on from the mover's pit 0."""
        pits = self.pits
        pit = self._numbers(own)
        stones = self._sum(own * (pit == action))
        first = action + (stones == 1)
        laps = (first + stones) // (2 * pits)
        end = first + stones - laps * 2 * pits  # The place after the last one sown.
        own = own * (pit != action) + laps + (pit < end) + (pit >= first) - 1
        other = other + laps + (pit + pits < end)
        return own, other, (end + 2 * pits - 1) % (2 * pits)


_BY_GAME = {
    "toguz": _Toguz,
    "bestemshe": _Toguz,
    "kalah": _Kalah,
    "oware": _Oware,
    "awari": _Awari,
    "congkak": _Congkak,
    "avalanche": _Avalanche,
}


def is_written(rules: Rules) -> bool:
    return rules.game in _BY_GAME


def is_loop_free(rules: Rules) -> bool:
    """Whether a move is a fixed sequence of operations, which can be recorded as a graph."""
    return is_written(rules) and not _BY_GAME[rules.game].HAS_LOOPS


def array_rules(
    rules: Rules, xp: Any, device: Any = None, *, stores_can_end_it: bool = True
) -> ArrayRules:
    """Without `stores_can_end_it`, play goes on past a majority, as it does in the kernels."""
    if not is_written(rules):
        raise InputError(f"{rules.game} is not written as array operations; use BatchEnv")
    return _BY_GAME[rules.game](rules, xp, device, stores_can_end_it)
