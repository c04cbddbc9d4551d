import os
import subprocess
import sys

import pytest

FIRST_USE = """
import gymnasium, mancala_env

for rules in ("kalah", "oware", "awari", "toguz"):
    env = mancala_env.BatchEnv(8, rules=rules)
    env.step(env.reset().action_mask.argmax(axis=1))
    envs = gymnasium.make_vec("Mancala-v0", 8, rules=rules)
    envs.step(envs.reset()[1]["action_mask"].argmax(axis=1))
"""


@pytest.mark.slow
def test_compiling_prints_nothing(tmp_path):
    cold = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", FIRST_USE], env=cold, capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
