"""Whatever a user's kernel reaches, an edit of it must never meet what was cached before."""

import pickle
import re
import sys
from types import ModuleType

import pytest
from numba.core.typing.templates import builtin_registry

from mancala_agents.solver import endgame
from mancala_agents.storage import cache
from mancala_env import Rules, State
from mancala_env.compiled.dispatchers import UNCACHED
from mancala_env.game import catalogue, position
from mancala_env.game.rules import source_digest
from support import ROOT

TOLL = (ROOT / "examples/toll.py").read_text()
IMPORTS = """
import collections, ctypes, enum, math, numba, numba.extending, numpy as np
import toll_helpers as helpers
from mancala_env.kit import inlined
"""
# Each is what defines the toll, and how `move` reads it. N is what the user edits.
SEEN = {
    "a helper's global": ("FEE = N\n@inlined\ndef fee(): return FEE", "fee()"),
    "a default": ("@numba.njit\ndef fee(stones=N): return stones", "fee()"),
    "a closure": ("fee = (lambda stones: inlined(lambda: stones))(N)", "fee()"),
    "a module's constant": ("helpers.FEE = N", "helpers.FEE"),
    "a module's helper": ("FEE = N\nhelpers.fee = inlined(lambda: FEE)", "helpers.fee()"),
    "a name used twice": ("helpers.fee = helpers; helpers.FEE = N", "helpers.fee.fee.FEE"),
    "a table": ("FEES = (np.array([N]),)", "FEES[0][0]"),
    "a field's name": ("FEES = collections.namedtuple('F', ['a b', 'b a'][N - 1])(1, 2)", "FEES.a"),
    "an enum": ("class Fee(enum.IntEnum): DUE = N", "Fee.DUE.value"),
    "a library's function": ("rounded = (math.floor, math.ceil)[N - 1]", "np.int64(rounded(1.5))"),
    "a parameter's name": (
        "fee = inlined([lambda a, b: a, lambda b, a: b][N - 1])",
        "fee(a=1, b=2)",
    ),
}
UNSEEN = {
    "register_jitable": (
        "FEE = N\n@numba.extending.register_jitable\ndef fee(): return FEE",
        "fee()",
    ),
    "overload": (
        "def fee(): pass\nnumba.extending.overload(fee)(lambda: lambda: N)",
        "fee()",
    ),
    "a method": (
        "numba.extending.overload_method(numba.types.Integer, 'fee')(lambda x: lambda x: N)",
        "own.fee()",
    ),
    "an intrinsic": ("@numba.extending.intrinsic\ndef fee(context): return N", "fee()"),
    "vectorize": ("@numba.vectorize\ndef fee(x): return N", "fee(0)"),
    "a C function": ("fee = ctypes.CFUNCTYPE(ctypes.c_int)(lambda: N)", "fee()"),
    "a module passed on": ("helpers.FEE = N\nfee = inlined(lambda m: m.FEE)", "fee(helpers)"),
    "recursion": ("@numba.njit\ndef fee(x): return fee(x - 1) if x else N", "fee(1)"),
}


@pytest.fixture
def register(monkeypatch):
    monkeypatch.setitem(sys.modules, "toll_helpers", ModuleType("toll_helpers"))
    # An overloaded method would leave every later game of this process uncached.
    monkeypatch.setattr(builtin_registry, "attributes", list(builtin_registry.attributes))

    def toll(definition, use, number):
        game = TOLL.replace("min(rules.toll, stones)", f"min({use}, stones)")
        edited = re.sub(r"\bN\b", str(number), definition)
        exec(f"{IMPORTS}{edited}\n{game}", {"__name__": "a_notebook"})
        return Rules.parse("toll")

    return toll


def first_toll(rules):
    return State.initial(rules).play(0).scores[0]


@pytest.mark.parametrize("case", SEEN)
def test_the_digest_follows_what_a_kernel_reaches(register, case):
    first, edited, again = (source_digest(register(*SEEN[case], number)) for number in (1, 2, 1))
    assert first == again != edited


@pytest.mark.parametrize("case", UNSEEN)
def test_code_that_we_cannot_see_is_never_taken_for_the_same(register, case):
    first, again = (register(*UNSEEN[case], 1) for _ in range(2))
    assert first != again and source_digest(first) != source_digest(again)
    assert UNCACHED in source_digest(first)


@pytest.mark.parametrize("game", ["kalah", "oware", "awari", "congkak", "avalanche", "toguz"])
def test_our_games_are_cached(game):
    assert UNCACHED not in source_digest(Rules.parse(game))


def test_a_module_is_read_when_the_game_is_registered(register):
    before, after = (register(*SEEN["a module's helper"], number) for number in (1, 2))
    catalogue._unpickled.cache_clear()
    assert pickle.loads(pickle.dumps(before)) == before
    assert (first_toll(before), first_toll(after)) == (1, 2)


def test_nothing_of_a_game_that_we_cannot_see_is_kept(register, monkeypatch, tmp_path):
    monkeypatch.setenv("MANCALA_CACHE", str(tmp_path))
    before, after = (register(*UNSEEN["register_jitable"], number) for number in (1, 2))
    assert (first_toll(before), first_toll(after)) == (1, 2)
    assert pickle.loads(pickle.dumps(before)) == before
    assert UNCACHED not in str(position._advance._cache._cache_file._load_index())
    name = endgame.level_name(before, 9)
    with cache.turn(name):
        cache.write(name, b"values")
    assert not any(tmp_path.iterdir())


def test_options_that_change_places_change_the_digest():
    digests = set()
    for options in ('"toll": (1, 2), "other": (2, 1)', '"other": (1, 2), "toll": (2, 1)'):
        exec(TOLL.replace('"toll": (1, 2)', options), {"__name__": "a_notebook"})
        digests.add(source_digest(Rules.parse("toll")))
    assert len(digests) == 2
