"""Congkak and Avalanche stone by stone, sharing nothing with the kernels or the traces."""

from functools import cache

from reference import lead, legal, pits_of, store_of


def is_over(rules, board, player):
    stuck = [not legal(rules, board, seat) for seat in (0, 1)]
    return stuck[player] if rules.ends == "mover" else any(stuck)


def play(rules, board, player, action):
    """Return the next board and the next player."""
    board, store = list(board), store_of(rules, player)
    at = pits_of(rules, player)[action]
    hand, board[at] = board[at], 0
    while hand:
        at = (at + 1) % len(board)
        if at != store_of(rules, 1 - player):
            board[at] += 1
            hand -= 1
            if hand == 0 and at != store and board[at] > 1:
                hand, board[at] = board[at], 0
    facing = 2 * rules.pits - at
    captures = rules.game == "congkak" and at in pits_of(rules, player)
    if captures and (rules.empty_capture or board[facing]):
        board[store] += board[at] + board[facing]
        board[at] = board[facing] = 0
    mover = player if at == store else 1 - player
    if is_over(rules, board, mover):
        for side in (0, 1):
            for pit in pits_of(rules, side):
                board[store_of(rules, side)] += board[pit]
                board[pit] = 0
    return tuple(board), mover


@cache
def action_values(rules, board, player):
    values = {}
    for action in legal(rules, board, player):
        after, mover = play(rules, board, player, action)
        replies = action_values(rules, after, mover).values()
        value = max(replies, default=lead(rules, after, mover))
        values[action] = value if mover == player else -value
    return values
