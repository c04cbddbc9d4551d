"""Checking a game's kernels against each other, against its trace, and against what it declares."""

from collections.abc import Iterator
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from itertools import product
from math import isfinite

import numpy as np

from mancala_env.compiled.masks import actions_in
from mancala_env.compiled.sides import (
    MAX_STONES,
    Side,
    count_in_play,
    pack_sides,
    unpack_side,
)
from mancala_env.contract.faults import ContractError, checking
from mancala_env.game import kernels
from mancala_env.game.packed import Moved
from mancala_env.game.rules import (
    Rules,
    can_cycle,
    closed_pits_of,
    game_of,
    in_words,
    packed,
    side_type,
)
from mancala_env.game.state import State, mover_view, sides
from mancala_env.game.trace import Hand

_MOVES_A_GAME = 120
_BOARDS_A_GAME = 30
_POSITIONS_SEARCHED = 600  # For cycles, on each board.
_Pits = tuple[int, ...]  # The mover's, then the opponent's.


def check_moves(rules: Rules, games: int, rng: np.random.Generator) -> None:
    """Every move in some random games, and on some boards that play may never reach."""
    with checking("words", rules, "words"):
        sentences = in_words(rules)
    if not all(isinstance(each, str) and len(each) > 1 for each in sentences):
        raise ContractError("words", rules, "words must give a list of sentences")
    with checking("kernels", rules, "compiling legal and move"):
        State.initial(rules)  # The first state of a game compiles them.
    for _ in range(games):
        state = State.initial(rules)
        if not _check_position(state):
            raise ContractError("legality", rules, f"the start, {state}, has no legal move")
        for _ in range(_MOVES_A_GAME):
            if state.is_over:
                break
            state = state.play(rng.choice(state.legal_actions()))
            _check_position(state)
        for state in _scattered(rules, _BOARDS_A_GAME, rng):
            _check_position(state)


def _scattered(rules: Rules, count: int, rng: np.random.Generator) -> Iterator[State]:
    """Boards with few stones or many, spread evenly or in heaps. The solver's tables hold them."""
    most = MAX_STONES - 1 if closed_pits_of(rules) else MAX_STONES
    for _ in range(count):
        stones = rng.integers(1, rng.choice([4, 3 * rules.pits + 4, most]), endpoint=True)
        shares = rng.dirichlet(np.full(2 * rules.pits, rng.choice([0.2, 3])))
        own, other = rng.multinomial(stones, shares).reshape(2, -1)
        yield State(rules, [*own, 0, *other, 0])


def _check_position(state: State) -> list[int]:
    """Return the actions that `legal` gives."""
    rules = state.rules
    own, other = sides(state)
    with checking("kernels", rules, f"legal or leftovers, in {state},"):
        counts = unpack_side(kernels.playable(packed(rules), own, other))
        kept, given = kernels.leftovers(packed(rules), own, other)
    actions = [pit for pit, count in enumerate(counts) if count]
    allowed = [(0, 1) if held > 0 else (0,) for held in unpack_side(own)]
    if any(count not in each for count, each in zip(counts, allowed, strict=True)):
        cause = f"legal gives {counts} in {state}, but may hold only a 1 for each pit with stones"
        raise ContractError("legality", rules, cause)
    game = game_of(rules)
    stops = not actions or game.stops_at_majority or game.on_repetition == "take leftovers"
    if stops and (min(kept, given) < 0 or kept + given != count_in_play(own, other)):
        cause = f"leftovers gives {kept} and {given} in {state}, which are not the stones in play"
        raise ContractError("endings", rules, cause)
    for action in actions:
        _check_move(state, action)
    return actions


def _check_move(state: State, action: int) -> None:
    rules = state.rules
    before = sides(state)
    where = f"action {action} in {state}"
    with checking("kernels", rules, f"move or outlook, for {where},"):
        moved = kernels.move(packed(rules), *before, action)
        own, other, gained, given, again = moved
        off_board = any(any(unpack_side(each)[rules.pits :]) for each in (own, other))
    if not isinstance(again, bool) or not isinstance(gained + given, int):
        cause = f"move gives {moved} for {where}, and not four whole numbers and a truth"
        raise ContractError("kernels", rules, cause)
    in_play = count_in_play(*before)
    left = count_in_play(own, other)
    if off_board or min(gained, given) < 0 or left + gained + given != in_play:
        cause = f"{where} turns {in_play} in play into {_rows(rules, own, other)}, with {gained} "
        raise ContractError("stones conserved", rules, f"{cause}and {given} for the stores")
    if left and not kernels.legal(packed(rules), own, other):
        cause = f"{where} leaves no legal move, so move must give 0, 0 and share out the stones"
        raise ContractError("endings", rules, cause)
    with checking("kernels", rules, f"outlook, for {where},"):
        worth = kernels.outlook(packed(rules), own, other, again)
    if not isfinite(worth):
        raise ContractError("kernels", rules, f"outlook gives {worth} for {where}")
    _check_trace(state, action, moved)


def _rows(rules: Rules, *rows: Side) -> str:
    """With any stones beyond the last pit."""
    counts = [unpack_side(each) for each in rows]
    return " and ".join(str(row if any(row[rules.pits :]) else row[: rules.pits]) for row in counts)


def _check_trace(state: State, action: int, moved: Moved) -> None:
    rules = state.rules
    view = mover_view(state)
    where = f"action {action} in {state}"
    own, other, gained, given, again = moved
    with checking("trace", rules, f"the trace of {where}"):
        hand = Hand(view)
        for event in game_of(rules).trace(rules, view, action):
            hand.act(event)
    if hand.stones:
        raise ContractError("trace", rules, f"{where} ends with {hand.stones} in the hand")
    with checking("trace", rules, f"the board that the events of {where} end on"):
        mine, theirs = sides(State(rules, hand.board))
    # What `move` gives each store beyond what the events do. Only leftovers may account for it.
    owed = gained + view[rules.pits] - hand.board[rules.pits], given + view[-1] - hand.board[-1]
    if count_in_play(own, other) or min(owed) < 0:
        after = (own, other) if again else (other, own)
        if (mine, theirs) != after or any(owed):
            cause = f"the events of {where} end on {hand.board}, but move leaves "
            cause += f"{_rows(rules, *after)}, and adds {gained} and {given} to the stores"
            raise ContractError("trace", rules, cause)
        return
    if kernels.legal(packed(rules), mine, theirs) and kernels.legal(packed(rules), theirs, mine):
        cause = f"{where} ends the game on {hand.board}, where legal lets either player go on"
        raise ContractError("endings", rules, cause)
    if again:
        shares = kernels.leftovers(packed(rules), mine, theirs)
    else:
        shares = kernels.leftovers(packed(rules), theirs, mine)[::-1]
    if owed != shares:
        cause = f"{where} ends the game and shares out what its trace leaves, {hand.board}, as "
        raise ContractError("endings", rules, f"{cause}{owed}; leftovers gives {shares}")


def check_cycles(rules: Rules, rng: np.random.Generator) -> None:
    """If the game says that no position comes back, look for one among moves that score nothing."""
    with checking("can_cycle", rules, "can_cycle"):
        if can_cycle(rules):
            return
    for pits in sorted({min(rules.pits, 2), min(rules.pits, 3), rules.pits}):
        board = replace(rules, pits=pits, stones=min(rules.stones, 2))
        scattered = _scattered(board, _POSITIONS_SEARCHED // 10, rng)
        starts = [_pits_of(board, *sides(each)) for each in scattered]
        try:
            TopologicalSorter(_quiet_moves(board, [*starts, *_sparse(pits)])).prepare()
        except CycleError as error:
            rows = _rows(board, *pack_sides(error.args[1][0], side_type(board)))
            cause = f"it gives False, but the rows {rows} can come back"
            raise ContractError("can_cycle", board, cause) from None


def _pits_of(rules: Rules, own: Side, other: Side) -> _Pits:
    return unpack_side(own, rules.pits) + unpack_side(other, rules.pits)


def _sparse(pits: int) -> list[_Pits]:
    """A stone each, which is the likeliest chase to go on for ever."""
    rows = [tuple(row) for row in np.eye(pits, dtype=int).tolist()]
    return [own + other for own, other in product(rows, rows)]


def _quiet_moves(rules: Rules, waiting: list[_Pits]) -> dict[_Pits, list[_Pits]]:
    """For each position that is reached, those that follow it by a move that scores nothing."""
    found: dict[_Pits, list[_Pits]] = {}
    while waiting and len(found) < _POSITIONS_SEARCHED:
        position = waiting.pop()
        if position in found:
            continue
        found[position] = []
        before = pack_sides(position, side_type(rules))
        for action in actions_in(kernels.legal(packed(rules), *before)):
            own, other, gained, given, _ = kernels.move(packed(rules), *before, action)
            if not gained and not given:
                found[position].append(_pits_of(rules, own, other))
        waiting += found[position]
    return found
