import importlib
import os
import sys

import numba
import numpy as np
import pytest
from numba.core import cgutils
from numba.core.errors import NumbaError

from mancala_env.compiled import dispatchers, jit
from mancala_env.compiled.sides import NARROW, occupied, pack_side, unpack_side
from support import python

CALLER = """
from callee import OFFSET, number
import constants
from mancala_env.compiled.jit import kernel

@kernel
def total(start):
    return start + number() + OFFSET + constants.MORE
"""
CALLEE = """
from constants import OFFSET
from mancala_env.compiled.jit import kernel

@kernel
def number():
    return {}
"""


@pytest.fixture
def afresh(tmp_path, monkeypatch):
    """Imports `total` as a new process would, with these numbers in the files that it uses."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path / "cache"))

    def load(number=1, offset=10, more=100):
        constants = f"OFFSET, MORE = {offset}, {more}"
        texts = {"caller": CALLER, "callee": CALLEE.format(number), "constants": constants}
        for name, text in texts.items():
            path = tmp_path / f"{name}.py"
            if not path.exists() or path.read_text() != text:
                path.write_text(text)
            sys.modules.pop(name, None)
            jit._digests.pop(name, None)
        return importlib.import_module("caller").total

    return load


def result_and_hits(total):
    return total(0), sum(total.stats.cache_hits.values())


def test_changing_a_kernel_or_an_imported_constant_invalidates_cached_callers(afresh):
    assert [result_and_hits(afresh()) for _ in range(2)] == [(111, 0), (111, 1)]
    assert result_and_hits(afresh(number=2)) == (112, 0)
    assert result_and_hits(afresh(number=2, offset=20)) == (122, 0)
    assert result_and_hits(afresh(number=2, offset=20, more=200)) == (222, 0)


@pytest.mark.parametrize(("files", "kept"), [("*.nbi", 0), ("*.nbi", 40), ("*.nbc", 100)])
def test_a_damaged_cache_is_mended(afresh, tmp_path, files, kept):
    afresh()(0)
    for path in tmp_path.rglob(files):
        path.write_bytes(path.read_bytes()[:kept])
    assert [result_and_hits(afresh()) for _ in range(2)] == [(111, 0), (111, 1)]


def test_a_full_disk_only_loses_the_cache(afresh, monkeypatch):
    def refuse(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr("os.replace", refuse)
    assert [result_and_hits(afresh()) for _ in range(2)] == [(111, 0), (111, 0)]


def test_code_cached_for_other_types_is_never_run(afresh, tmp_path):
    total = afresh()
    total(0), total(0.5)
    for_integers, for_floats = sorted(tmp_path.rglob("caller*.nbc"))
    for_floats.write_bytes(for_integers.read_bytes())  # What two racing processes can leave.
    assert result_and_hits(afresh()) == (111, 1)
    total = afresh()
    assert (total(0.5), total.stats.cache_hits) == (111.5, {})


def test_numbas_private_parts_are_still_there():
    for name in ("alloca_once", "get_or_insert_function", "true_bit", "voidptr_t"):
        assert hasattr(cgutils, name), f"compiled/intrinsics.py needs Numba's cgutils.{name}"
    # Numba can return a view only with its runtime, which `_nrt` in dispatchers.py turns off.
    with pytest.raises(NumbaError, match="Only accept returning of array passed"):
        dispatchers.dispatcher(lambda row: row[1:], inline=False)(np.zeros(3))


def test_no_signed_sum_overflows_in_the_eighth_pit():
    for stones in (1, 127, 128, 255):
        assert unpack_side(occupied(pack_side([0] * 7 + [stones], NARROW)), 8) == (0,) * 7 + (1,)
    fresh = numba.njit(occupied.py_func)
    fresh(0)
    assert "add nsw" not in fresh.inspect_llvm(fresh.signatures[0]).split("\n}")[0]


@pytest.mark.slow
def test_kernels_compile_although_the_user_has_turned_numba_off(tmp_path):
    code = """
import gymnasium, numba
env = gymnasium.make("mancala_env:Mancala-v0", opponent="mcts", rules="oware", seat=1)
print(env.reset(seed=0)[0].sum(), numba.njit(mine := lambda: 0) is mine)
"""
    variables = {"NUMBA_DISABLE_JIT": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    assert python(code, env=os.environ | variables) == "48.0 True"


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
print("numba" in sys.modules)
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
    assert python(code).split() == ["False", "[]", "0", "1"]
