import signal
import subprocess
import sys
import time

import pytest

from mancala_env import clock

TIMING = """
import runpy, time
now = runpy.run_path({!r})["now"]
began, wall = now(), time.perf_counter()
print(flush=True)
input()
print(now() - began, time.perf_counter() - wall)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGSTOP")
def test_suspended_time_is_left_out():
    command = [sys.executable, "-c", TIMING.format(clock.__file__)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        child.stdout.readline()
        child.send_signal(signal.SIGSTOP)
        time.sleep(1)
        child.send_signal(signal.SIGCONT)
        counted, wall = map(float, child.communicate(b"\n")[0].split())
    assert wall - counted > 0.7


def test_waiting_and_work_that_holds_the_gil_both_count():
    began = clock.now()
    time.sleep(0.6)
    assert clock.now() - began > 0.25
    began, cpu = clock.now(), time.thread_time()
    sum(range(30_000_000))
    assert clock.now() - began > 0.8 * (time.thread_time() - cpu)
