"""The rules stone by stone, sharing nothing with the kernels, and brute force on them."""

from functools import cache
from itertools import product

from mancala_env import Rules

VARIANTS = [
    dict(
        zip(
            ("empty_capture", "capturer_stays", "leftovers", "free_turns", "sow_store"),
            chosen,
            strict=True,
        )
    )
    for chosen in product(
        (True, False), (False, True), ("owner", "finisher"), (True, False), (True, False)
    )
]
SOLVABLE = [variant for variant in VARIANTS if variant["sow_store"]]


def variant_id(variant):
    return str(Rules(**variant)).removeprefix("pits=6,stones=4").strip(",") or "default"


def pits_of(rules, player):
    return range(player * (rules.pits + 1), player * (rules.pits + 1) + rules.pits)


def store_of(rules, player):
    return player * (rules.pits + 1) + rules.pits


def legal(rules, board, player):
    return [action for action, pit in enumerate(pits_of(rules, player)) if board[pit]]


def is_over(rules, board, player=None):
    if rules.ends == "mover":
        return not legal(rules, board, player)
    return not legal(rules, board, 0) or not legal(rules, board, 1)


def play(rules, board, player, action):
    """Return the next board and the next player."""
    board = list(board)
    store = store_of(rules, player)
    at = pits_of(rules, player)[action]
    hand, board[at] = board[at], 0
    while hand:
        at = (at + 1) % len(board)
        if at == store_of(rules, 1 - player) or (at == store and not rules.sow_store):
            continue
        board[at] += 1
        hand -= 1
    if at in pits_of(rules, player) and board[at] == 1:
        facing = 2 * rules.pits - at
        if board[facing] or rules.empty_capture:
            board[store] += board[facing]
            board[facing] = 0
            if not rules.capturer_stays:
                board[store] += 1
                board[at] = 0
    mover = player if at == store and rules.free_turns else 1 - player
    if is_over(rules, board, mover):
        for side in (0, 1):
            taker = side if rules.leftovers == "owner" else 1 - side
            for pit in pits_of(rules, side):
                board[store_of(rules, taker)] += board[pit]
                board[pit] = 0
    return tuple(board), mover


def lead(rules, board, player):
    return board[store_of(rules, player)] - board[store_of(rules, 1 - player)]


def action_values(rules, board, player, depth=-1):
    """The mover's lead after `depth` moves of best play, or at the end if it is negative."""
    values = {}
    for action in legal(rules, board, player):
        after, mover = play(rules, board, player, action)
        values[action] = value(rules, after, mover, max(depth - 1, -1)) * (
            1 if mover == player else -1
        )
    return values


@cache
def value(rules, board, player, depth=-1):
    if depth == 0 or is_over(rules, board, player):
        return lead(rules, board, player)
    return max(action_values(rules, board, player, depth).values())


def view(rules, board, player):
    half = rules.pits + 1
    return list(board[half:] + board[:half] if player else board)


def random_positions(rules, rng, games):
    """Every unfinished (board, player) of some random games."""
    for _ in range(games):
        board, player = ((rules.stones,) * rules.pits + (0,)) * 2, int(rng.integers(2))
        for _ in range(300):
            if is_over(rules, board, player):
                break
            yield board, player
            board, player = play(rules, board, player, int(rng.choice(legal(rules, board, player))))
