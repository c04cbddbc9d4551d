from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import reference
from mancala_agents.play.story import refusals, tell
from mancala_agents.storage.records import Forfeit, GameRecord
from mancala_env import Rules, State

RULES = [
    *(Rules(3, 4, **variant) for variant in reference.VARIANTS),
    *map(Rules.parse, ["ends=mover", "oware", "awari,pits=3,stones=2", "congkak", "avalanche"]),
]


@pytest.mark.parametrize("rules", RULES, ids=str)
def test_acting_out_a_story_gives_the_next_board(rules):
    rng = np.random.default_rng(0)
    for first in (0, 1, 0, 1):
        state = State.initial(rules, first)
        for _ in range(200):
            if state.is_over:
                break
            action = rng.choice(state.legal_actions())
            story, board = tell(state, action), list(state.board)
            for kind, place, stones, store in story.events + story.sweeps:
                board[place] += stones if kind == "drop" else -stones
                if kind == "capture":
                    board[store] += stones
            state = state.play(action)
            assert tuple(board) == state.board


def test_a_tuzdyk_is_told_when_it_is_made_fed_and_chosen():
    state = State.parse("1,1,2,0/2,1,1,0/A", "toguz,pits=3")
    made = tell(state, 2)
    assert made.sentences()[1:] == ["A captures 3 stones!", "Bin 4 becomes a tuzdyk."]
    assert refusals(made.after) == {0: "Bin 4 is a tuzdyk, which cannot be played."}
    state = State.parse("1,1,0,5/X,1,5,1/B", "toguz,pits=3")
    assert tell(state, 2).sentences()[1:] == ["A's tuzdyk takes 1 stone."]


def test_a_stone_in_the_opponents_tuzdyk_can_give_them_the_majority():
    story = tell(State.parse("2,X,0,0/1,0,0,3/A", "toguz,pits=3"), 0)
    assert story.sentences()[-1].startswith("B has more than half of the stones, so the game ends")


def test_a_relay_is_told_with_what_its_last_stone_captures():
    state = State.parse("1,1,0,0,0/1,1,1,5,0/B", "congkak,pits=4")
    assert tell(state, 0).sentences()[0].endswith("from bin 5, and relays from bins 6 and 8.")
    state = State.parse("1,1,0,0,0/5,1,1,1,0/A", "congkak,pits=4")
    assert tell(state, 0).sentences() == [
        "A sows 1 stone from bin 1, and relays from bin 2.",
        "A captures 6 stones!",
    ]


def test_a_replay_draws_each_relay_and_names_a_forfeit(mancala):
    start = State.parse("1,1,0,0,0/5,1,1,1,0/A", "congkak,pits=4")
    late = Forfeit(1, "late", str(start.play(0)), "took too long", "")
    Path("g.jsonl").write_text(GameRecord(start, ("one", "two"), (0,), (late,)).as_line())
    assert "B forfeits: took too long" in mancala("replay", "g.jsonl")
    mancala("replay", "g.jsonl", "--gif", "g.gif")
    with Image.open("g.gif") as gif:
        assert gif.n_frames == len(["start", "sows", "relays", "captures", "end"])
