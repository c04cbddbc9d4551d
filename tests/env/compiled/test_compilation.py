import os

from support import python

CALLER = """
from callee import number
from mancala_env.compiled.jit import kernel

@kernel
def doubled():
    return 2 * number()
"""
CALLEE = """
from mancala_env.compiled.jit import kernel

@kernel
def number():
    return {}
"""


def test_changing_a_kernel_invalidates_its_cached_callers(tmp_path):
    (tmp_path / "caller.py").write_text(CALLER)
    code = "from caller import doubled; print(doubled(), sum(doubled.stats.cache_hits.values()))"
    (tmp_path / "callee.py").write_text(CALLEE.format(1))
    assert [python(code, cwd=tmp_path) for _ in range(2)] == ["2 0", "2 1"]
    (tmp_path / "callee.py").write_text(CALLEE.format(50))
    assert python(code, cwd=tmp_path) == "100 0"


def test_playing_needs_no_writable_cache():
    # Root may write anywhere, so make Numba's own test of each folder fail.
    code = """
import tempfile
def refuse(*args, **kwargs):
    raise PermissionError
tempfile.TemporaryFile = refuse
from mancala_env import State
from mancala_env.game.kalah import KALAH
print(State.initial().play(2).scores, KALAH.move.stats.cache_path)
"""
    assert python(code, env=os.environ | {"HOME": os.devnull}) == "(1, 0) None"


def test_import_is_light_and_rules_do_not_recompile():
    code = """
import sys, mancala_env
from mancala_env.envs import batch_env as batch
from mancala_env.game.kalah import KALAH
print([name for name in ("torch", "matplotlib", "pygame", "tkinter") if name in sys.modules])
print(len(batch._step.signatures) + len(KALAH.move.signatures))
for rules in ("", "pits=3,sow_store=no", "pits=8,leftovers=finisher"):
    env = mancala_env.BatchEnv(2, rules=rules)
    env.reset()
    env.step([0, 0])
print(len(batch._step.signatures))
"""
    assert python(code).split() == ["[]", "0", "1"]
