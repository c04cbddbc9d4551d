import base64
import re
import shutil
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from mancala_agents import evaluate, load_positions, make_agent, text_agent, tournament
from mancala_agents.evaluation.grading import digest_of
from mancala_agents.evaluation.stats.intervals import Estimate
from mancala_agents.evaluation.stats.paired import Samples
from mancala_agents.evaluation.stats.sample_log import SampleLog
from mancala_agents.network import checkpoint
from mancala_agents.reports import answers, charts, curves
from mancala_agents.reports.history import TrainingHistory
from mancala_agents.storage import positions
from mancala_env import Rules
from support import FIXTURES

NASTY = "<img src=x onerror=alert(1)>[bold]$x^$\x1b[31m:smile:"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.text, self.links = "", []
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        assert tag != "script"
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data

    def chart_text(self):
        charts = (link.partition(",")[2] for link in self.links if "svg" in link[:20])
        return " ".join(
            " ".join(ElementTree.fromstring(base64.b64decode(each)).itertext()) for each in charts
        )


def test_an_evaluation_report_holds_the_figures(mancala, tmp_path):
    result = mancala.json("evaluate", "greedy", "--games", 20, "--report", "report.html")
    page = Page(tmp_path / "report.html")
    assert f"{result['grade']['overall']['regret']['value']:.2f}" in page.text
    assert all(blunder["position"] in page.text for blunder in result["grade"]["blunders"])
    kinds = result["grade"]["mistakes"]
    assert all(each["example"]["position"] in page.text for each in kinds.values())
    assert re.search(rf"capture allowed\s*{kinds['capture allowed']['count']}", page.text)
    boards = sum("webp" in link[:20] for link in page.links)
    assert boards == len(result["grade"]["blunders"]) + len(kinds)
    assert f"up to {result['grade']['max_stones']} of the 48 stones" in page.text
    assert re.search(r"opening\s+middle\s+endgame", page.chart_text())


def test_names_stay_text_on_the_page_and_in_the_terminal(mancala, tmp_path):
    shutil.copytree(FIXTURES / "run-v1-ppo", tmp_path / NASTY)
    shown = NASTY.replace("\x1b", "\\x1b")
    text = mancala("tournament", NASTY, "greedy", "--games", 4, "--report", "report.html")
    assert shown in text
    assert "\x1b" not in text
    page = Page(tmp_path / "report.html")
    assert all(link.startswith("data:") for link in page.links)
    assert NASTY in page.text
    assert "Learning curves" in page.text
    assert shown[-40:] in page.chart_text()


def write_scores(folder, *scores):
    lines = [f"{1024 * at},{each},{each - 0.1},{each + 0.1}" for at, each in enumerate(scores)]
    head = "steps,score_vs_random,low_score_vs_random,high_score_vs_random"
    (folder / "metrics.csv").write_text("\n".join([head, *lines]))


def test_a_report_says_what_was_measured_and_what_that_hides(tmp_path):
    run = shutil.copytree(FIXTURES / "run-v1-ppo", tmp_path / "run")
    saved = checkpoint.load(run)
    replace(saved, steps=1024, config=saved.config | {"seed": 7}).save(run / "best.safetensors")
    write_scores(run, 0.5, 0.9, 0.3)
    with pytest.warns(UserWarning, match="trained for"):
        evaluate(run, "random", rules="pits=3", games=4, grade=False, report=tmp_path / "a.html")
    text = Page(tmp_path / "a.html").text
    for words in (
        "best.safetensors, from step 1,024",
        "seed 7",
        "budget 2,048 steps",
        "score had fallen from 0.90 to 0.30",
        "trained under other rules, pits=3,stones=2",
        "during training, under pits=3,stones=2",
        "Not graded: grading was turned off",
    ):
        assert words in text


def test_curves_have_their_intervals_and_the_baselines_on_the_same_positions():
    rows = [{"steps": 0, "regret": 3.0, "low_regret": 2.5, "high_regret": 3.5}]
    colours = {"run": "#000001", "greedy": "#000002"}
    (section,) = curves.sections({"run": [TrainingHistory({}, Rules(), 0, rows)]}, colours)
    ((_, (line,), levels, _),) = section.panels
    assert np.ravel(line.band).tolist() == [2.5, 3.5]

    solved = load_positions("validation", Rules())
    moves = make_agent("greedy").act(solved.boards, np.random.default_rng(0))
    lost = np.nanmax(solved.values, axis=1) - solved.values[np.arange(len(moves)), moves]
    assert levels[0] == ("greedy", "#000002", pytest.approx(lost.mean(), rel=0.1))


def test_long_names_that_differ_anywhere_stay_apart():
    names = [f"{'a' * 60}{middle}{'z' * 60}" for middle in range(30)]
    colours = charts.palette(names)
    rows = [charts.Range(name, colours[name], Estimate(1, 0, 2)) for name in names[:3]]
    drawn = "".join("".join(ElementTree.fromstring(charts.ranges("", rows)).itertext()).split())
    assert all(name in drawn for name in names[:3])
    assert len(set(colours.values())) == 30


@pytest.fixture
def run(tmp_path, monkeypatch):
    """A run that was validated by its scores alone, as one is with grading off."""
    monkeypatch.chdir(tmp_path)
    folder = shutil.copytree(FIXTURES / "run-v1-ppo", tmp_path / "run")
    replace(checkpoint.load(folder), steps=2048).save(folder / "best.safetensors")
    write_scores(folder, 0.3, 0.6, 0.9)
    return "run"


def reported(*arguments, **options):
    result = evaluate(*arguments, **{"games": 4, "grade": False, "report": "a.html"} | options)
    return result, Page(Path("a.html"))


def test_a_runs_page_opens_with_its_curve_and_speaks_only_of_what_it_shows(run):
    _, page = reported(run, "random")
    assert page.text.index("It learned") < page.text.index("Rules played")
    assert page.chart_text().index("steps") < page.chart_text().index("score against")
    assert "is still improving" in page.text and "A ring marks" in page.text
    assert not re.search("baselines|positions|Graded on", page.text)


def test_a_search_is_not_given_the_curve_of_its_network(run):
    result, page = reported(f"{run}:simulations=2", {"older": run})
    assert result.origin.options == {"simulations": "2"}
    assert "run, the network alone" in page.text
    assert not re.search("A ring marks|It learned", page.text)
    assert result.opponent_origins["older"].steps == 2048
    assert re.search(r"older\s*The checkpoint run.best.safetensors, from step 2,048\.", page.text)


def test_what_was_not_graded_or_was_illegal_is_said(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    solved = load_positions("test")
    late = [each for each in solved.positions if sum(each["board"][:6] + each["board"][7:13]) <= 16]
    monkeypatch.setattr(positions, "shipped", lambda *_: replace(solved, positions=late[:20]))
    result, page = reported(text_agent(lambda _: "no idea"), games=0, grade=True)
    assert "nothing of the opening or the middle" in " ".join(result.notes)
    assert re.search(r"opening\s*not graded", page.text)
    assert page.chart_text().count("not graded") == 6
    assert "100.0%of moves are illegal" in page.text
    assert "both seats" not in page.text


def test_an_exploit_is_shown_as_boards(run):
    result, page = reported(run, games=0, exploit=5)
    mistakes = [len(seat.mistakes) for seat in result.exploit.seats]
    assert sum(mistakes) > 0
    assert sum("webp" in link[:20] for link in page.links) == sum(min(n, 3) + 1 for n in mistakes)


def test_a_tournament_claims_only_the_leads_that_are_beyond_noise(mancala, tmp_path):
    entrants = {"one": "alphabeta:depth=4", "twin": "alphabeta:depth=4"}
    result = tournament(entrants, games=40, grade=False, report="a.html")
    first, second, last = result.standings
    assert first.lead.low < 0 < second.lead.low and last.lead is None
    assert first.lead.value == pytest.approx(first.elo.value - second.elo.value)
    page = (tmp_path / "a.html").read_text()
    assert "No agent is clearly the best" in page and first.lead.show("+.0f") in page
    assert page.count("background: hsl") == 4  # Only the matches with random.

    command = "tournament", "heuristic", "random", "--games", 40
    lead = Estimate(**mancala.json(*command)["standings"][0]["lead"])
    assert f"It leads random by {lead.show('+.0f')} Elo, beyond noise" in mancala(*command)


@pytest.mark.parametrize("seed", range(6))
def test_a_tournament_and_an_evaluation_agree_on_the_same_games(seed):
    """These two often split an opening's games, so only a comparison in pairs tells them apart."""
    stronger, weaker = "alphabeta:depth=5", "alphabeta:depth=4"
    terms = {"games": 100, "seed": seed, "opening_moves": 14, "grade": False}
    matches = evaluate(stronger, weaker, **terms).matches
    result = tournament([stronger, weaker], **terms)
    assert result.score(stronger, weaker) == matches[0].score
    is_clear = "beyond noise" in answers.of_matches(matches)
    assert (result.standings[0].lead.low > 0) == is_clear
    assert ("is the best" in answers.of_tournament(result)) == is_clear


def test_a_tie_is_called_a_tie_and_a_numbered_name_is_explained(mancala):
    text = mancala("tournament", "perfect", "perfect", "--rules", "pits=3,stones=2", "--games", 4)
    assert "Clock: None" in text
    assert "perfect #2 is another copy of perfect" in text
    assert re.search(r"perfect( #2)? ties with perfect( #2)? in Elo", text)
    assert not re.search(r"[ (][+-]0(\.0)?(?![.\d])", text)


def test_a_runs_page_explains_exploitability_and_why_it_shows_two_regrets(run):
    Path(run, "metrics.csv").write_text("steps,regret,exploitability\n0,3,9\n2048,1.11,4\n")
    result, page = reported(run, games=0, grade=True)
    assert "Exploitability is the number of stones" in page.text
    assert f"on {result.grade.overall.positions:,} positions of {result.grade.source}" in page.text
    assert "those of validation, where this checkpoint has 1.11" in page.text


def test_a_leader_that_loses_a_match_is_not_called_the_best_without_that():
    result = tournament(["alphabeta:depth=4", "greedy"], games=20)
    upset = replace(result.matches[0], score=Estimate(0.2, 0.1, 0.3))
    text = answers.of_tournament(replace(result, matches=[upset, *result.matches[1:]]))
    assert text.endswith("alphabeta:depth=4 loses to greedy.")


def graded_on(solved):
    """The samples of a validation at step 0, with a regret of 1."""
    log = SampleLog()
    log.add(0, {"regret": Samples(digest_of(solved), [1] * len(solved.positions), 10)})
    return log


def test_baselines_are_graded_on_the_positions_that_validated_the_run(tmp_path):
    solved = load_positions("validation")
    rows, file = [{"steps": 0, "regret": 1.0}], tmp_path / "own.jsonl"
    own = replace(solved, positions=solved.positions[:40])
    own.save(file)
    seen, config = frozenset(own.arrangements), {"evaluation": {"positions": str(file)}}

    def section(seen, trained_on=frozenset()):
        header = checkpoint.Header(Rules(), config, 0, "margin", None, seen, trained_on)
        run = TrainingHistory(config, Rules(), 0, rows, header, graded_on(own.without(trained_on)))
        return curves.sections({"a": [run]}, {"a": "red"})[0]

    whole, part = section(seen), section(seen, frozenset(own.arrangements[:30]))
    assert f"40 positions of {file}" in whole.caption() and "baselines" in whole.caption().replace(
        str(file), ""
    )
    assert f"10 positions of {file}" in part.caption()
    assert part.panels[0].levels != whole.panels[0].levels
    changed = section(frozenset())
    assert changed.panels[0].levels == [] and "baselines" not in changed.caption().replace(
        str(file), ""
    )


def test_only_a_run_known_to_have_met_this_validation_set_is_said_to():
    solved = load_positions("validation")
    other = replace(solved, positions=solved.positions[::-1])
    for met, words in ((solved, "on the same positions"), (other, "today"), (None, "today")):
        rows = [{"steps": 0, "regret": 1.0}]
        run = TrainingHistory({}, Rules(), 0, rows, None, graded_on(met) if met else SampleLog())
        assert words in curves.sections({"a": [run]}, {"a": "red"})[0].caption()
