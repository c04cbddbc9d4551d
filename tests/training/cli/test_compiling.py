import sys

import numba
import pytest

from mancala_training.cli.compiling import NOTICE, announced


@pytest.mark.parametrize(
    ("terminal", "json", "told"), [(True, False, True), (True, True, False), (False, False, False)]
)
def test_only_a_person_is_told_of_compiling_and_only_once(
    terminal, json, told, capsys, monkeypatch
):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    double = numba.njit(lambda number: 2 * number)
    command = announced(lambda json: print(double(1), double(1.5)))
    command(json=json)
    assert capsys.readouterr() == ("2 3.0\n", f"{NOTICE}\n" if told else "")
    command(json=json)
    assert capsys.readouterr() == ("2 3.0\n", "")
