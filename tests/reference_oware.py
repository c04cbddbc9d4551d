"""Oware and Awari seed by seed, sharing nothing with the kernels."""

from reference import pits_of, store_of


def row(rules, board, player):
    return sum(board[pit] for pit in pits_of(rules, player))


def sow_and_capture(rules, board, player, action):
    board = list(board)
    at = origin = pits_of(rules, player)[action]
    hand, board[at] = board[at], 0
    while hand:
        at = (at + 1) % len(board)
        if at not in (origin, store_of(rules, 0), store_of(rules, 1)):
            board[at] += 1
            hand -= 1
    sown = tuple(board)
    while at in pits_of(rules, 1 - player) and board[at] in (2, 3):
        board[store_of(rules, player)] += board[at]
        board[at] = 0
        at -= 1
    return sown if rules.game == "oware" and not row(rules, board, 1 - player) else tuple(board)


def legal(rules, board, player):
    filled = [action for action, pit in enumerate(pits_of(rules, player)) if board[pit]]
    sparing = [
        action
        for action in filled
        if row(rules, sow_and_capture(rules, board, player, action), 1 - player)
    ]
    return sparing or (filled if rules.game == "awari" else [])


def take_rows(rules, board):
    empty = (0,) * rules.pits
    first, second = (board[store_of(rules, side)] + row(rules, board, side) for side in (0, 1))
    return (*empty, first, *empty, second)


def play(rules, board, player, action, seen=()):
    """Return the next board and whether the game is over. `seen` has the (board, player)s."""
    board = sow_and_capture(rules, board, player, action)
    repeated = (board, 1 - player) in seen
    majority = any(2 * board[store_of(rules, side)] > sum(board) for side in (0, 1))
    if not legal(rules, board, 1 - player) or (rules.game == "oware" and (repeated or majority)):
        return take_rows(rules, board), True
    return board, repeated


class Game:
    def __init__(self, rules, board=None, player=0):
        self.rules, self.player, self.over, self.repeated = rules, player, False, False
        self.board = tuple(board or ([rules.stones] * rules.pits + [0]) * 2)
        self.seen = set()

    def legal(self):
        return [] if self.over else legal(self.rules, self.board, self.player)

    def play(self, action):
        self.seen.add((self.board, self.player))
        unswept = sow_and_capture(self.rules, self.board, self.player, action)
        self.board, self.over = play(self.rules, self.board, self.player, action, self.seen)
        self.player = 1 - self.player
        self.repeated = (unswept, self.player) in self.seen

    def lead(self):
        return self.board[store_of(self.rules, 0)] - self.board[store_of(self.rules, 1)]
