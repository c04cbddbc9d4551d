"""Toll: the first stones of a move go to the mover's store, and the rest are sown into pits.

Importing this file registers the game. Running it is the `mancala` command, with the game.
"""

from mancala_env import Game, register_game
from mancala_env.kit import Hand, added, emptied, occupied, pit_count, stones_at, stones_on


def legal(rules, own, other):
    return occupied(own)


def move(rules, own, other, action):
    pits = pit_count(rules)
    stones = stones_at(own, action)
    paid = min(rules.toll, stones)
    own = emptied(own, action)
    for step in range(1, stones - paid + 1):
        place = (action + step) % (2 * pits)
        if place < pits:
            own = added(own, place, 1)
        else:
            other = added(other, place - pits, 1)
    if other == 0:  # The opponent cannot move, so the game ends and the mover takes the rest.
        return 0, 0, paid + stones_on(own), 0, False
    return other, own, paid, 0, False


def trace(rules, board, action):
    hand = Hand(board)
    store = rules.pits
    place = action
    hand.lift(action)
    for _ in range(min(rules.toll, hand.stones)):
        hand.drop(store)
    while hand.stones:
        place = (place + 1) % (len(board) - 1)
        if place != store:
            hand.drop(place)
    return hand.events


TOLL = Game(
    "toll",
    legal,
    move,
    trace,
    pits=4,
    stones=3,
    options={"toll": (1, 2)},
    can_cycle=lambda rules: False,
)
register_game(TOLL)

if __name__ == "__main__":
    from mancala_training.cli import main

    main()
