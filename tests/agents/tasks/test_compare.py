"""`compare` plays until its verdict is clear, and no longer."""

import json
import signal
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
import pytest

from mancala_agents import compare, load_positions
from mancala_agents.evaluation.stats.intervals import Estimate
from mancala_agents.storage import records
from mancala_env.compiled import threads
from support import start, wait_for

SMALL = "pits=4,stones=3"
PLAYER = """
import os, time
def hang():
    time.sleep(99)
class Mine:
    def choose(self, turn):
        {move}
        return turn.rng.choice(turn.state.legal_actions())
"""


def player(move="pass"):
    Path("mine.py").write_text(PLAYER.format(move=move))
    return "mine.py"


class Leftmost:
    def act(self, boards, rng):
        return (boards > 0).argmax(axis=1)


class Rightmost:
    def act(self, boards, rng):
        pits = boards.shape[1] // 2 - 1
        return pits - 1 - (boards[:, pits - 1 :: -1] > 0).argmax(axis=1)


def test_a_clear_lead_takes_few_games_and_the_record_agrees(tmp_path):
    result = compare("alphabeta:depth=6", "random", SMALL, record=tmp_path / "games.jsonl")
    assert (result.verdict, result.games < 100) == ("better", True)
    points = []
    for game in records.read(tmp_path / "games.jsonl"):
        scores, seat = game.result()["scores"], game.players.index(result.new)
        points.append((np.sign(scores[seat] - scores[1 - seat]) + 1) / 2)
    assert (len(points), np.mean(points)) == (result.games, pytest.approx(result.score.value))
    assert compare("random", "alphabeta:depth=6", SMALL).verdict == "worse"


def test_regret_is_the_difference_on_each_position():
    solved = load_positions("test", SMALL)
    rows = np.arange(len(solved.boards))
    left, right = (
        solved.values[rows, agent.act(solved.boards, None)] for agent in (Leftmost(), Rightmost())
    )
    regret = compare(Rightmost(), Leftmost(), SMALL, games=2).regret
    assert regret.paired
    assert regret.low < regret.value == pytest.approx((left - right).mean())
    assert compare("greedy", "random", SMALL, grade=False).regret is None


def test_estimated_regret_is_kept_apart():
    result = compare("alphabeta:depth=4", "random", "oware", games=2, opening_moves=3)
    assert (result.regret, result.grades) == (None, {})
    assert result.estimated_regret.high < 0


def test_an_agent_equals_itself_and_a_looser_limit_takes_fewer_games():
    tight, loose = (
        compare("greedy", "greedy", within=within, grade=False) for within in (0.02, 0.1)
    )
    assert (tight.verdict, loose.verdict) == ("equal", "equal")
    assert 0.48 < tight.score.low < 0.5 < tight.score.high < 0.52
    assert loose.games < tight.games / 3


def test_the_same_games_over_and_over_decide_nothing():
    result = compare(Rightmost(), Leftmost(), opening_moves=0, grade=False)
    assert (result.verdict, result.games) == ("undecided", 8)
    assert any("neither agent varied" in note for note in result.notes)


@pytest.mark.parametrize(
    ("new", "options", "status"),
    [
        ("alphabeta:depth=6", "--require better", 0),
        ("alphabeta:depth=6", "--require no-worse", 0),
        ("alphabeta:depth=6", "--require better --games 4", 1),
        ("alphabeta:depth=6", "--require no-worse --games 4", 1),
        ("greedy", "--require no-worse --within 0.1", 0),
        ("greedy", "--require better --within 0.1", 1),
        ("random", "--require no-worse", 1),
        ("random", "", 0),
    ],
)
def test_the_exit_status(mancala, new, options, status):
    out = mancala("compare", new, "greedy", "--rules", SMALL, *options.split(), status=status)
    assert ("is not met" in out) == bool(status)


def test_an_undecided_match_can_still_show_that_the_new_agent_is_no_worse():
    undecided = compare("greedy", "random", SMALL, games=2, grade=False)
    slightly_ahead = replace(undecided, score=Estimate(0.51, 0.495, 0.525))
    assert (slightly_ahead.meets("no-worse"), slightly_ahead.meets("better")) == (True, False)
    assert not replace(undecided, score=Estimate(0.49, 0.475, 0.505)).meets("no-worse")


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--within 0.5", "below 0.5"),
        ("--within nan", "below 0.5"),
        ("--games 7", "must be even"),
        ("--require equal", "no-worse"),
    ],
)
def test_bad_options_are_refused(mancala, option, message):
    assert message in mancala.refusal("compare", "greedy", "random", *option.split())


def test_a_board_with_no_balanced_opening_is_still_compared():
    with pytest.warns(UserWarning, match="only 1 opening"):
        assert compare("greedy", "random", "pits=1,stones=3").verdict == "undecided"


@pytest.mark.slow
def test_workers_share_the_games_and_leave_the_result_as_it_is(mancala):
    mine = player("open(f'{os.getpid()}.pid', 'w').close(); time.sleep(0.002)")
    with threads.limited(1):
        alone = compare(mine, "greedy", SMALL, move_seconds=30, grade=False, record="1.jsonl")
    before = len(list(Path().glob("*.pid")))
    with threads.limited(2):
        shared = compare(mine, "greedy", SMALL, move_seconds=30, grade=False, record="2.jsonl")
    assert len(list(Path().glob("*.pid"))) > before
    assert (shared.verdict, shared.score) == ("worse", alone.score)
    assert Path("1.jsonl").read_text() == Path("2.jsonl").read_text()


@pytest.mark.slow
def test_a_crash_in_a_worker_is_an_error_and_no_verdict(mancala):
    with threads.limited(2):
        error = mancala.refusal("compare", "greedy", player("1 / 0"), "--rules", SMALL)
    assert "ZeroDivisionError" in error
    assert 'mine.py", line 7' in error


@pytest.mark.slow
def test_ctrl_c_prints_the_result_so_far_and_leaves_no_process(mancala, monkeypatch):
    monkeypatch.setenv("MANCALA_THREADS", "2")
    record = Path("games.jsonl")
    mine = player("os.path.exists('games.jsonl') and os.path.getsize('games.jsonl') and hang()")
    process = start("compare", mine, "random", "--rules", SMALL, "--record", record, "--json")
    wait_for(lambda: record.exists() and record.stat().st_size)
    children = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(signal.SIGINT)
    result = json.loads(process.communicate()[0])
    assert (process.returncode, result["verdict"]) == (130, "undecided")
    assert result["games"] >= records.count(record) > 0
    assert children
    wait_for(lambda: all(map(is_gone, children)), 20)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
