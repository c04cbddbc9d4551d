import shutil
from itertools import combinations

import numpy as np
import pytest

from mancala_agents import evaluate, make_agent, tournament
from mancala_agents.evaluation.stats.cycles import cycles
from mancala_agents.evaluation.stats.paired import Samples
from mancala_agents.storage import records
from mancala_env import Rules
from support import FIXTURES

pytestmark = pytest.mark.usefixtures("mancala")
RUN = FIXTURES / "run-v1-alphazero"
SMALL = {"rules": Rules(3, 2), "games": 10}


def test_mappings_name_the_agents_in_results_and_reports(tmp_path):
    mine = make_agent("greedy", SMALL["rules"])
    against = {"the baseline": "heuristic", "yesterday's <run>": RUN}
    result = evaluate({"mine": mine}, against, grade=False, report="one.html", **SMALL)
    assert [(m.agent, m.opponent) for m in result.matches] == [("mine", name) for name in against]
    ranking = tournament({"mine": mine, "chance": "random", **against}, report="all.html", **SMALL)
    ratings = {each.agent: each.elo.value for each in ranking.standings}
    assert (ratings.keys(), ratings["chance"]) == ({"mine", "chance", *against}, 0)
    for page in ("one.html", "all.html"):
        assert "the baseline" in (tmp_path / page).read_text()
        assert "<run>" not in (tmp_path / page).read_text()
    with pytest.raises(ValueError, match="one agent, not 2"):
        evaluate(against)


@pytest.mark.parametrize("play", [lambda *both, **k: tournament(both, **k), evaluate])
def test_an_agent_against_itself_records_each_game_once(tmp_path, play):
    play(str(RUN), str(RUN), record="games.jsonl", grade=False, **SMALL)
    games = [
        game for game in records.read(tmp_path / "games.jsonl") if "random" not in game.players
    ]
    assert len(games) == len({(game.start, game.moves) for game in games}) == 5


def test_a_random_agent_against_itself_keeps_both_games(tmp_path):
    evaluate("random", "random", games=10, record="games.jsonl", grade=False)
    assert len(records.read(tmp_path / "games.jsonl")) == 10


def test_a_slip_names_its_game_in_the_record(tmp_path):
    evaluate("greedy", "random", record="games.jsonl", grade=False, **SMALL)
    result = evaluate("random", ["greedy", "perfect"], record="games.jsonl", grade=False, **SMALL)
    games = records.read(tmp_path / "games.jsonl")
    assert result.against_perfect.slips
    for slip in result.against_perfect.slips:
        game = games[slip.game - 1]
        assert "perfect" in game.players
        assert str(game.states()[slip.move - 1]) == slip.position


def test_what_is_not_graded_says_why():
    assert "Awari" in evaluate("random", [], rules="oware").notes[0].replace("awari", "Awari")
    assert "turned off" in evaluate("random", [], grade=False).notes[0]
    assert "choice matters" in evaluate("random", [], rules="pits=1", games=2).notes[0]
    graded = evaluate("perfect", [], **SMALL)
    assert (graded.notes, graded.grade.overall.regret.value) == ([], 0)


def test_a_users_exception_keeps_its_traceback():
    class Broken:
        def act(self, boards, rng):
            return np.array([{}["missing"]])

    with pytest.raises(ValueError, match="'Broken' raised KeyError") as error:
        evaluate(Broken(), "random")
    assert isinstance(error.value.__cause__, KeyError)


def test_kept_checkpoints_enter_in_order_of_steps_and_fill_the_table(mancala, tmp_path):
    (folder := tmp_path / "checkpoints").mkdir()
    for steps in (1000, 20, 300):
        shutil.copy(RUN / "best.safetensors", folder / f"{steps}.safetensors")
    result = tournament(["checkpoints:temperature=1"], games=10)
    names = [f"checkpoints/{steps}.safetensors:temperature=1" for steps in (20, 300, 1000)]
    assert result.entrants == [*names, "random"]
    assert (
        result.scores[0, 3]
        == pytest.approx(1 - result.scores[3, 0])
        == result.matches[2].score.value
    )
    assert np.isnan(result.scores.diagonal()).all()
    assert mancala.json("tournament", "checkpoints", "--games", 2)["scores"][0][:2] == [None, 0.5]


def test_a_cycle_is_named_only_beyond_noise():
    rng = np.random.default_rng(0)

    def scores(chances):
        return {
            each: Samples("", list(rng.binomial(2, chances.get(each, 0.5), 50) / 2), 1)
            for each in combinations(range(5), 2)
        }

    (ring,) = cycles(scores({(0, 2): 0.9, (2, 3): 0.9, (0, 3): 0.1, (1, 4): 0.9}))
    assert ring in ([0, 2, 3], [2, 3, 0], [3, 0, 2])
    assert sum(bool(cycles(scores({(0, 1): 0.9, (1, 2): 0.9}))) for _ in range(100)) <= 5
