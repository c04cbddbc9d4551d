import pickle

import pytest

from mancala_env import BatchEnv, Rules, State
from mancala_env.errors import InputError

HUGE = 2_000_000


@pytest.mark.parametrize("echo", ["x" * HUGE, "1, " * HUGE, "x" * 600], ids=len)
def test_any_message_keeps_its_place_and_cause_but_not_a_long_input(echo):
    error = InputError(f"a.txt, line 7: cannot read {echo}: expected a number")
    assert len(str(error)) < 500
    assert str(error).startswith("a.txt, line 7: cannot read ")
    assert str(error).endswith(": expected a number")
    assert str(pickle.loads(pickle.dumps(error))) == str(error)


def test_lines_of_advice_stay_whole_but_a_flood_of_lines_is_counted():
    advice = "\n  ".join(["a.yaml has mistakes:", *["unknown key 'x'. Did you mean 'y'?"] * 12])
    assert str(InputError(advice)) == advice
    assert str(InputError("x\n" * 999 + "x")) == "x\n" * 29 + "... and 971 more lines"


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: State.parse("1," * HUGE + "1/1/A"), "expected A's pits"),
        (lambda: Rules.parse("x" * HUGE), "unknown game"),
        (lambda: Rules(pits=[[[[0] * 999] * 999] * 999] * 999), "whole number"),
        (lambda: State.initial().play("x " * HUGE), "an action is"),
        (lambda: BatchEnv(1, starts="x" * HUGE), "cannot read"),
    ],
)
def test_huge_arguments(call, cause):
    with pytest.raises(InputError, match=cause) as caught:
        call()
    assert len(str(caught.value)) < 300
