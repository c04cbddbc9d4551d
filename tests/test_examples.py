from pathlib import Path

import numpy as np
import pytest
from stable_baselines3.common.callbacks import BaseCallback

from mancala_agents import evaluate
from mancala_agents.reports.history import read_metrics
from mancala_agents.storage import records
from support import assert_paid_fairly


class Watch(BaseCallback):
    """Notes how each game ended, and each step's share of illegal moves, as SB3 was told it."""

    def __init__(self):
        super().__init__()
        self.endings = []
        self.illegal_shares = []

    def _on_step(self):
        infos = self.locals["infos"]
        self.illegal_shares.append(np.mean([info.get("illegal_move", False) for info in infos]))
        for row in np.flatnonzero(self.locals["dones"]):
            info, reward = infos[row], self.locals["rewards"][row]
            self.endings.append((info["terminal_observation"], reward, info["illegal_move"]))
        return True


def assert_learned(folder):
    first, *_, last = read_metrics(Path(folder))
    assert last["high_regret"] < first["low_regret"]
    assert last["score_vs_random"] > first["score_vs_random"]
    page = Path(folder, "report.html").read_text()
    assert "It learned" in page and f"({last['low_regret']:.3f} to" in page


@pytest.mark.slow
def test_the_dqn_learns_by_self_play(example):
    example("dqn_self_play").main(total_moves=60_000, rules="pits=4,stones=3")
    assert_learned("runs/dqn/seed-0")


@pytest.mark.slow
def test_maskable_ppo_learns_against_its_own_snapshots(example):
    model = example("sb3_self_play").main(steps=40_000, rules="pits=4,stones=3")
    assert_learned("runs/maskable-ppo/seed-0")
    last_opponent = model.env.get_attr("opponent")[0]
    assert evaluate(last_opponent, "random", grade=False).matches[0].score.low > 0.5


def test_sb3_unmasked_loses_by_each_illegal_move_and_learns_to_make_fewer(example):
    watch = Watch()
    example("sb3_unmasked").main(50_000, watch)
    assert {reward for _, reward, illegal in watch.endings if illegal} == {-1}
    # By move, not by game: this early, nearly every game still ends in a forfeit.
    assert np.mean(watch.illegal_shares[-32:]) < 0.7 * np.mean(watch.illegal_shares[:32])
    assert_paid_fairly([ending for ending in watch.endings if not ending[2]])


def test_torch_vector(example):
    endings = example("torch_vector").main(300)
    assert_paid_fairly(endings)
    assert np.mean([reward for _, reward, _ in endings[-1000:]]) > 0.2


def test_student_agent(example, mancala, tmp_path):
    name = "python:student_agent.Hoarder"
    result = mancala.json("tournament", name, "random", "--games", 40, "--record", "games.jsonl")
    games = records.read(tmp_path / "games.jsonl")  # Replays, and so checks, every move.
    (match,) = result["matches"]
    won = sum(game.result()["winner"] == game.players.index(name) for game in games)
    assert won == match["as_a"]["wins"] + match["as_b"]["wins"] > 25


def test_ppo_on_pettingzoo_learns_and_grades_what_it_saved(example):
    main = example("ppo_pettingzoo").main
    untrained, trained = (main(rounds, "pits=3,stones=2").matches[0].score for rounds in (0, 12))
    assert trained.value > max(untrained.value, 0.55)
