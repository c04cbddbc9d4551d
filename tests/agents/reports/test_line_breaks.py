import pytest
from rich.console import Console

from mancala_agents.reports.line_breaks import wrapped
from mancala_training.cli import output

NAME = "runs/study/ppo.learning_rate=2.5e-05,network.width=16/seed-10 at 1,024"


@pytest.mark.parametrize("width", range(8, 75, 3))
def test_a_name_is_wrapped_whole_and_never_within_a_number(width):
    text = wrapped(NAME, width)
    assert max(map(len, text.splitlines())) <= width
    assert "".join(text.split()) == "".join(NAME.split())
    assert all(number in text for number in ("2.5e-05", "16", "seed-10", "1,024"))


@pytest.mark.parametrize("width", range(30, 60, 3))
def test_a_narrow_terminal_folds_no_name_within_a_number(width, monkeypatch, capsys):
    monkeypatch.setattr(output, "console", lambda: Console(width=width))
    output.print_table("Ratings", ("agent", "Elo"), [(NAME, 100)])
    printed = capsys.readouterr().out
    assert all(number in printed for number in ("2.5e-05", "width=16", "seed-10", "1,024"))


def test_a_setting_keeps_its_value_where_it_can():
    assert wrapped("reward=margin,network.width=16", 29) == "reward=margin,\nnetwork.width=16"
