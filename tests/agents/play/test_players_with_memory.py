"""In the terminal and on the browser's board."""

import gc
import io
from pathlib import Path
from threading import Event

import numpy as np
import pytest

from mancala_agents.play.menu import Menu
from mancala_env import State


@pytest.fixture
def spec(mancala, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent)
    Path("mine.py").write_text("from troublesome_agents import Diarist")
    return "mine.py:diary=diary"


def test_in_the_terminal_an_undo_begins_again(mancala, monkeypatch, spec):
    monkeypatch.setattr("sys.stdin", io.StringIO("1\n2\nundo\n3\n"))
    mancala("play", spec, "--rules", "oware")
    told = "begin 1, choose 0, choose 0 0 1, begin 1, choose 0 0 2, close"
    assert Path("diary").read_text().splitlines() == told.split(", ")


def test_on_the_board_each_seat_has_its_own(spec):
    menu, moves = Menu([spec], np.random.default_rng(0)), []
    for _ in range(3):
        moves.append(menu.choose(spec, State.initial("oware"), moves, Event()))
    del menu
    gc.collect()
    told = "begin 0, choose, begin 1, choose 0, choose 0 0, close, close"
    assert Path("diary").read_text().splitlines() == told.split(", ")
