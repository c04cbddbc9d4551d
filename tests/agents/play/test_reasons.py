from itertools import product

import pytest

from mancala_agents.play.reasons import reasons, restrictions
from mancala_agents.play.story import tell
from mancala_env import Rules, State

HOME = "left in a player's row go to that player's store."
TUZDYK = "Stones that fall into a tuzdyk go to the store of the player across the board."


def explained(rules, position, action):
    state = State.parse(position, f"{rules},pits=3")
    return " ".join(reasons(state, tell(state, action)))


@pytest.mark.parametrize(
    ("rules", "position", "action", "expected"),
    [
        ("kalah", "1,1,1,0/1,1,1,0/A", 0, ""),
        (
            "toguz",
            "1,1,2,0/2,1,1,0/A",
            2,
            "The last stone made 3 in B's bin 4. So A takes 3 from bin 4. Bin 4 is now a tuzdyk, "
            f"and cannot be played. {TUZDYK}",
        ),
        ("toguz", "2,X,1,0/1,1,1,0/A", 0, f"Bin 2 is a tuzdyk. {TUZDYK}"),
        (
            "kalah",
            "1,1,1,0/1,1,1,0/B",
            2,
            "The last stone fell in B's own store, which earns a free turn.",
        ),
        (
            "kalah",
            "1,4,1,0/1,0,1,0/B",
            0,
            "The last stone fell in B's bin 5, which was empty. "
            "So B takes 1 from bin 5 and 4 from bin 2 facing it.",
        ),
        (
            "kalah",
            "0,0,2,0/1,1,1,0/A",
            2,
            f"A's row is empty, which ends the game. The stones {HOME}",
        ),
        (
            "kalah,leftovers=finisher",
            "0,0,2,0/1,1,1,0/A",
            2,
            "A's row is empty, which ends the game. "
            "Under these rules, all the stones left go to A.",
        ),
        (
            "oware",
            "4,0,2,0/2,1,4,0/A",
            2,
            "The last seed made 2 in B's bin 5. So A takes 2 from bin 5 and 3 from bin 4.",
        ),
        ("oware", "6,0,0,0/4,4,4,0/A", 0, "The sowing went all the way round, and skipped bin 1."),
        ("oware", "5,0,0,0/4,4,4,0/A", 0, ""),
        (
            "oware",
            "1,1,1,0/0,0,0,0/A",
            2,
            "A could not play bins 1 and 2, because an empty row must be given seeds.",
        ),
        (
            "oware",
            "0,0,1,0/0,0,0,0/A",
            2,
            f"A's row is empty and B cannot reach it, which ends the game. The seeds {HOME}",
        ),
        (
            "avalanche",
            "1,1,0,0/1,1,1,0/A",
            0,
            "The last stone fell in bin 2, which was not empty, so A lifted all that it held and "
            "sowed on: a relay. In the end the last stone fell in A's own store, which earns a "
            "free turn.",
        ),
    ],
)
def test_a_move_is_explained(rules, position, action, expected):
    assert explained(rules, position, action) == expected


def test_awari_says_what_may_not_be_played_and_who_gets_the_seeds_of_a_repetition():
    state = State.parse("1,0,0,0/1,0,1,0/B", "awari,pits=3")
    assert restrictions(state) == ["B may not play bin 6, because a move must leave A some seeds."]
    state = State.parse("0,0,1,2/0,0,1,2/A", "awari,pits=3")
    while not (story := tell(state, state.legal_actions()[0])).after.is_over:
        state = story.after
    assert reasons(state, story)[-1] == "The seeds still in play count for neither player."


@pytest.mark.parametrize("game", ["oware", "kalah", "congkak"])
def test_exactly_the_grand_slams_are_called_so(game):
    rules, slams = Rules(3, game=game), 0
    for seeds, theirs in product(range(1, 10), product(range(3), repeat=3)):
        state = State(rules, (9, 0, seeds, 0, *theirs, 0))
        if state.is_over:
            continue
        row, lap = list(theirs), [0, 1, 2, None, None]  # By hand, from A's last pit.
        for last in (lap * 2)[:seeds]:
            if last is not None:
                row[last] += 1
        is_slam = last is not None and {*row[: last + 1]} <= {2, 3} and not any(row[last + 1 :])
        assert tell(state, 2).spared == (is_slam and game == "oware"), state
        slams += is_slam
    assert slams > 10
