import re

import pytest

from mancala_agents.play.how_to_play import how_to_play
from mancala_env import Rules
from mancala_env.game.catalogue import games
from mancala_env.game.rules import in_words


def test_each_seat_is_told_its_own_bins():
    for_a, for_b = (" ".join(how_to_play(Rules(), seat)) for seat in (0, 1))
    assert "Your row is bins 1 to 6, and the opponent's is bins 7 to 12." in for_a
    assert re.search("your row to bin 6, .* the opponent's row from bin 7,", for_a)
    assert re.search("your row to bin 12, .* the opponent's row from bin 1,", for_b)


@pytest.mark.parametrize("game", list(games()))
def test_only_the_numbering_differs_from_what_a_language_model_is_told(game):
    rules = Rules.parse(game)
    told = how_to_play(rules, 1)
    assert not re.search(r"pits? (\d|N\b)|numbered from", " ".join(told))
    unnumbered = [each for each in in_words(rules) if not re.search(r"\d", each)]
    assert unnumbered and set(unnumbered) <= set(told)
