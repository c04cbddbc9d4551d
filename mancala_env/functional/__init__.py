"""The games as pure functions of arrays, for `jax.jit`, `torch.compile` and any device.

game = functional.make("stones=3", xp=jax.numpy)
state = game.init(4096)
state = game.step(state, actions)
state = game.restart(state)
"""

from typing import Any, Literal, NamedTuple

import numpy as np

from mancala_env.envs.options import MAX_MOVES
from mancala_env.errors import InputError, one_of, shown, whole_number
from mancala_env.functional.array_rules import Array, array_rules
from mancala_env.functional.history import ArrayHistory
from mancala_env.game.rules import RulesLike, as_rules, game_of

__all__ = ["ArrayGame", "ArrayState", "make"]


class ArrayState(NamedTuple):
    """A batch of games. Each field has a row for each game, and never changes shape or type.

    observation   float32 (N, 2 * pits + 2): own pits, own store, their pits, their store, as
                  `player` sees them. In an ended game it is the last board.
    action_mask   bool (N, pits): the legal actions. An ended game allows, and ignores, them all.
    player        int32 (N,): who moves next, 0 or 1. A free turn leaves it unchanged.
    rewards       float32 (N, 2): by seat, for the move just played.
    terminated    bool (N,): the game has ended by its rules, or by an illegal move.
    truncated     bool (N,): the game has reached `max_moves`.
    illegal_move  bool (N,): `player` forfeited.
    moves         int32 (N,): the moves played so far.
    history       int32 (N, ...): the positions since the last capture, packed. It is empty in
                  Kalah, which has no repetition rule.
    remembered    int32 (N,): how many positions of `history` count. The rest are stale.
    """

    observation: Array
    action_mask: Array
    player: Array
    rewards: Array
    terminated: Array
    truncated: Array
    illegal_move: Array
    moves: Array
    history: Array
    remembered: Array


class ArrayGame:
    """The functions of one game, from `make`. They change nothing.

    They read nothing to the host, except that uncompiled torch must ask when the relays are over.
    """

    def __init__(self, rules: RulesLike, xp: Any, device: Any, reward: str, max_moves: int) -> None:
        one_of("reward", reward, "win", "margin")
        if not hasattr(xp, "zeros"):
            raise InputError(f"xp must be the module numpy, torch or jax.numpy, not {shown(xp)}")
        self.rules = as_rules(rules)
        self._max_moves = whole_number("max_moves", max_moves, 1, 10**9)
        self._pay_margin = reward == "margin"
        self._arrays = array_rules(self.rules, xp, device)
        self._xp = self._arrays.xp
        self._device = device
        has_repetition_rule = game_of(self.rules).on_repetition != "play on"
        self._history = ArrayHistory(self._arrays, self._max_moves) if has_repetition_rule else None

    def init(self, n: int) -> ArrayState:
        """`n` games at the start, with player 0 to move."""
        xp = self._xp
        pits = self.rules.pits
        is_pit = xp.arange(2 * pits + 2, device=self._device) % (pits + 1) != pits
        stones = xp.full((n, 1), self.rules.stones, dtype=xp.int32, device=self._device)
        return self.from_boards(stones * is_pit)

    def from_boards(self, boards: Array) -> ArrayState:
        """Games that begin from boards `(N, 2 * pits + 2)`, as `act` gets them. Player 0 moves.

        The boards may be lists, a NumPy array or an array of `xp`. Each counts as its own first
        occurrence.
        """
        xp = self._xp
        width = 2 * self.rules.pits + 2
        if isinstance(boards, list | tuple | np.ndarray):
            boards = np.array(boards)  # torch takes no reversed or read-only view.
        boards = xp.asarray(boards, dtype=xp.int32, device=self._device)
        if boards.ndim == 0 or boards.shape[-1] != width:
            raise InputError(f"boards must have the shape (N, {width}), not {tuple(boards.shape)}")
        legal = self._arrays.legal(boards)
        over = ~xp.any(legal, axis=-1)
        room = self._history.shape if self._history else (0, 0)
        return ArrayState(
            observation=xp.astype(boards, xp.float32),
            action_mask=legal | over[..., None],
            player=xp.zeros_like(over, dtype=xp.int32),
            rewards=xp.zeros_like(boards[..., :2], dtype=xp.float32),
            terminated=over,
            truncated=xp.zeros_like(over),
            illegal_move=xp.zeros_like(over),
            moves=xp.zeros_like(over, dtype=xp.int32),
            history=xp.zeros((*over.shape, *room), dtype=xp.int32, device=self._device),
            remembered=xp.zeros_like(over, dtype=xp.int32),
        )

    def step(self, state: ArrayState, actions: Array) -> ArrayState:
        """Play one integer action in each game. An illegal one, or one out of range, forfeits.

        A game that has ended stays as it is, and pays nothing more.
        """
        xp = self._xp
        pits = self.rules.pits
        actions = xp.asarray(actions, device=self._device)
        if actions.shape != state.player.shape or not xp.isdtype(actions.dtype, "integral"):
            raise InputError(
                f"expected integer actions of shape {tuple(state.player.shape)}, "
                f"not {actions.dtype} of shape {tuple(actions.shape)}"
            )
        before = xp.astype(state.observation, xp.int32)
        chosen = xp.arange(pits, device=self._device) == actions[..., None]
        allowed = xp.any(chosen & state.action_mask, axis=-1)
        playing = ~(state.terminated | state.truncated)
        plays = playing & allowed
        forfeits = playing & ~allowed

        moved = self._arrays.move(before, actions)
        past = state.history
        remembered = state.remembered
        if self._history:
            past = self._history.noted(past, remembered, before, plays)
            stored_before = before[..., pits] + before[..., -1]
            stored_after = moved.boards[..., pits] + moved.boards[..., -1]
            since_capture = (remembered + 1) * (stored_before == stored_after)
            remembered = xp.where(plays, since_capture, remembered)
            repeated = self._history.holds(past, remembered * plays, moved.boards)
            moved = self._arrays.stopped(moved, repeated)
        boards = xp.where(plays[..., None], moved.boards, before)
        moves = state.moves + plays
        finishes = plays & moved.over
        terminated = state.terminated | finishes | forfeits
        truncated = ~terminated & (moves >= self._max_moves)

        lead = before[..., pits] - before[..., -1]
        if self._pay_margin:  # A forfeit brings the total to the worst margin there is.
            stones = xp.sum(self._arrays.stones(before), axis=-1, dtype=xp.int32)
            earned = moved.gain * plays - (stones + lead) * forfeits
        else:
            earned = xp.sign(lead + moved.gain) * finishes - xp.astype(forfeits, xp.int32)
        for_first = earned * (1 - 2 * state.player)

        return ArrayState(
            observation=xp.astype(boards, xp.float32),
            action_mask=self._arrays.legal(boards) | (terminated | truncated)[..., None],
            player=state.player ^ (plays & (moved.sign < 0)),
            rewards=xp.astype(xp.stack([for_first, -for_first], axis=-1), xp.float32),
            terminated=terminated,
            truncated=truncated,
            illegal_move=state.illegal_move | forfeits,
            moves=moves,
            history=past,
            remembered=remembered,
        )

    def restart(self, state: ArrayState) -> ArrayState:
        """Begin again the games that have ended. Read their rewards and last boards first."""
        ended = state.terminated | state.truncated
        fields = {}
        for name, fresh, old in zip(ArrayState._fields, self.init(1), state, strict=True):
            if name == "history":  # `remembered` becomes 0, so it needs no clearing.
                fields[name] = old
            else:
                new_axes = (None,) * (fresh.ndim - 1)
                fields[name] = self._xp.where(ended[(..., *new_axes)], fresh[0], old)
        return ArrayState(**fields)


def make(
    rules: RulesLike = None,
    xp: Any = np,
    *,
    device: Any = None,
    reward: Literal["win", "margin"] = "win",
    max_moves: int = MAX_MOVES,
) -> ArrayGame:
    """A game whose states are arrays of `xp`: `numpy`, `jax.numpy`, or `torch` on `device`.

    `rules`, `reward` and `max_moves` are as in `BatchEnv`, and `help(ArrayState)` lists the fields.
    Oware and Awari end when a position comes back, so their states have room for `max_moves`
    positions. A lower limit makes them smaller.
    """
    return ArrayGame(rules, xp, device, reward, max_moves)
