import os

import pytest

from support import python

COUNT = "from mancala_env.compiled import threads; print(threads.count())"


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs Linux")
def test_the_count_keeps_to_the_cores_allowed_unless_it_is_set(monkeypatch):
    on_one_core = f"import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]); {COUNT}"
    monkeypatch.delenv("MANCALA_THREADS", raising=False)
    assert python(on_one_core) == "1"
    monkeypatch.setenv("MANCALA_THREADS", "3")
    assert python(on_one_core) == "3"
