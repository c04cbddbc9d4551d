"""Programs for both protocols: `mock_programs.py PROTOCOL HABIT`. Each logs what it hears."""

import os
import sys
import time
from itertools import count
from pathlib import Path

PROTOCOL, HABIT = sys.argv[1:]
ANSWERS = count()


def heard():
    with Path(f"{time.time_ns()}.{HABIT}.log").open("a", buffering=1) as log:
        for line in sys.stdin:
            log.write(line)
            yield line.strip()


def answer(right, illegal):
    if HABIT == "dies":
        sys.exit("Out of memory.")
    if HABIT == "hangs" and (PROTOCOL == "uci" or next(ANSWERS)):  # Manchester's first has long.
        time.sleep(999)
    if HABIT == "floods":
        os.write(2, b"e" * 200_000)
    wrong = {"cheats": illegal, "babbles": "bestmove \udcff" + "?" * 99_999}
    os.write(1, os.fsencode(f"\r\n{wrong.get(HABIT, right)}\r\n"))


def manchester():
    for line in heard():
        kind, *fields = line.split(";")
        if kind == "END":
            return
        if kind == "START":
            is_south, is_first, counts = fields == ["South"], True, [7] * 16
            is_due = is_south
        else:
            is_south &= fields[0] != "SWAP"
            counts, is_due = list(map(int, fields[1].split(","))), fields[2] == "YOU"
        if is_due and is_first and not is_south and HABIT == "swaps":
            is_south = True
            answer("SWAP", "")
        elif is_due:
            row = counts[8 * is_south :][:7]
            answer(f"MOVE;{row.index(next(filter(None, row))) + 1}", "MOVE;8")
        is_first &= not is_due


def uci():
    """It knows no rules, so it plays what the test tells it to."""
    replies = {
        "uci": "Hello.\noption name EngineTurn type combo\noption name Hash type spin\nuciok"
    }
    for line in heard():
        if reply := (replies | {"isready": "readyok"}).get(line):
            print(reply, flush=True)
        elif line.startswith("go"):
            answer(f"info depth 1\nbestmove {Path('next').read_text()} ponder a", "bestmove 0000")
        elif line == "quit":
            return


globals()[PROTOCOL]()
