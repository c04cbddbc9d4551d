"""Toguz Kumalak and Bestemshe stone by stone, sharing nothing with the kernels or the traces."""


class Game:
    """`tuzdyks[player]` is the number of that player's tuzdyk in the other row, or None."""

    def __init__(self, rules, board=None, player=0):
        self.pits, self.with_tuzdyks, self.player = rules.pits, bool(rules.tuzdyk), player
        board = list(([rules.stones] * rules.pits + [0]) * 2 if board is None else board)
        halves = board[: self.pits + 1], board[self.pits + 1 :]
        self.rows = [[max(count, 0) for count in half[:-1]] for half in halves]
        self.stores = [half[-1] for half in halves]
        self.tuzdyks = [half.index(-1) if -1 in half else None for half in reversed(halves)]

    @property
    def board(self):
        board = []
        for seat in (0, 1):
            taken = self.tuzdyks[1 - seat]
            board += [-1 if pit == taken else count for pit, count in enumerate(self.rows[seat])]
            board.append(self.stores[seat])
        return tuple(board)

    @property
    def over(self):
        stones = sum(self.stores) + sum(map(sum, self.rows))
        return not any(self.rows[self.player]) or 2 * max(self.stores) > stones

    def legal(self):
        return [] if self.over else [pit for pit, n in enumerate(self.rows[self.player]) if n]

    def play(self, action):
        mover, opponent = self.player, 1 - self.player
        seat, pit = mover, action
        hand, self.rows[seat][pit] = self.rows[seat][pit], 0
        if hand > 1:
            self.rows[seat][pit] = 1
            hand -= 1
        for _ in range(hand):
            seat, pit = (seat, pit + 1) if pit + 1 < self.pits else (1 - seat, 0)
            if self.tuzdyks[1 - seat] == pit:
                self.stores[1 - seat] += 1
            else:
                self.rows[seat][pit] += 1
        if seat == opponent:
            count = self.rows[seat][pit]
            forbidden = self.tuzdyks[mover] is not None or pit in (
                self.pits - 1,
                self.tuzdyks[seat],
            )
            is_tuzdyk = self.with_tuzdyks and count == 3 and not forbidden
            if is_tuzdyk:
                self.tuzdyks[mover] = pit
            if is_tuzdyk or count % 2 == 0:
                self.stores[mover] += count
                self.rows[seat][pit] = 0
        self.player = opponent
        if self.over:
            for seat in (0, 1):
                self.stores[seat] += sum(self.rows[seat])
                self.rows[seat] = [0] * self.pits
