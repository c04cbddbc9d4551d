import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).parent.parent
FIXTURES = ROOT / "tests" / "fixtures"
MANCALA = [sys.executable, "-m", "mancala_training"]
TINY = str(FIXTURES / "tiny.yaml")


def python(code, **options):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def start(*arguments, **options):
    command = [*MANCALA, *map(str, arguments)]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
    )


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)
    return found


def weights(path):
    from safetensors.numpy import load_file

    return {name: array.tolist() for name, array in load_file(path).items()}


def assert_paid_fairly(endings):
    """An ending is a player's view of the final board, their reward, and whether they forfeited."""
    assert {-1, 1} <= {float(reward) for _, reward, _ in endings}
    for board, reward, illegal in endings:
        mine, theirs = int(board[6]), int(board[13])
        assert not illegal
        assert (mine + theirs, reward) == (48, (mine > theirs) - (mine < theirs))
