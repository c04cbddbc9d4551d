"""Which positions a match begins from. The number of games must change only how many."""

import pytest

from mancala_agents import evaluate
from mancala_agents.evaluation.openings.drawing import draw, validation_openings
from mancala_agents.evaluation.openings.match_openings import paired_openings
from mancala_env import Rules, State
from mancala_env.game.state import mover_view

pytestmark = pytest.mark.filterwarnings("ignore:.*only")


def first_reached(rules, moves):
    """By brute force: the boards that so many moves reach, and no fewer do."""
    level, earlier = [State.initial(rules)], set()
    for _ in range(moves):
        earlier |= set(map(mover_view, level))
        after = (state.play(action) for state in level for action in state.legal_actions())
        level = [each for each in after if not each.is_over and mover_view(each) not in earlier]
    return set(map(mover_view, level))


@pytest.mark.parametrize("rules", ["", "oware", "congkak", "pits=3,stones=2"])
@pytest.mark.parametrize("moves", [1, 3, 5])
def test_the_openings_of_a_length_are_all_that_it_reaches(rules, moves):
    found = [
        mover_view(each.state) for each in draw(Rules.parse(rules), 10**5, 0, moves, part=None)
    ]
    assert sorted(found) == sorted(first_reached(Rules.parse(rules), moves))


@pytest.mark.parametrize(
    ("rules", "moves"), [("", None), ("pits=4", None), ("", 2), ("", 6), ("", 12), ("oware", 9)]
)
def test_more_games_hold_the_fewer_and_ask_the_same_question(rules, moves):
    few, usual, many = (
        paired_openings(Rules.parse(rules), games, 0, moves, None) for games in (20, 200, 8000)
    )
    assert (many.drawn[:10], many.drawn[:100]) == (few.drawn, usual.drawn)
    assert many.description() == usual.description()


def test_long_openings_are_distinct_and_unfinished():
    states = [each.state for each in draw(Rules(), 3000, 0, moves=30)]
    assert len(set(map(mover_view, states))) == 3000
    assert not any(each.is_over for each in states)
    with pytest.raises(ValueError, match="do not last 90 moves"):
        evaluate("random", "greedy", rules="pits=3", opening_moves=90)


def test_when_openings_run_out_it_says_what_to_ask_for():
    with pytest.warns(UserWarning, match="only 185 openings"):
        (note,) = paired_openings(Rules(), 2000, 0, None, None).notes
    assert note.endswith("For 2,000 games that all differ, ask for --opening-moves 5.")
    enough, too_short = (paired_openings(Rules(), 2000, 0, moves, None) for moves in (5, 4))
    assert (len(set(enough.states)), enough.notes) == (1000, [])
    assert too_short.notes


def test_repeats_do_not_narrow_an_interval():
    once, often = (
        evaluate(
            "pretrained", "pretrained:simulations=2", games=games, opening_moves=2, grade=False
        )
        for games in (70, 500)
    )
    assert once.matches[0].margin == often.matches[0].margin
    assert "raise --opening-moves" in often.notes[-1]


@pytest.mark.parametrize("rules", [Rules(), Rules(3, 2), Rules(2, 3)], ids=str)
def test_openings_are_seeded_and_training_uses_others(rules):
    assert draw(rules, 10, 1) == draw(rules, 10, 1) != draw(rules, 10, 2)
    evaluated = {each.state for moves in range(8) for each in draw(rules, 3000, 0, moves)}
    assert evaluated.isdisjoint(validation_openings(rules, 100, 0))


def test_a_tiny_board_says_that_it_ran_out_of_openings():
    with pytest.warns(UserWarning, match="only 2 openings"):
        assert evaluate("random", ["greedy"], rules="pits=1").matches[0].games == 4
