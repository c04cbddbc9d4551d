"""Whole games against a referee that uses the slow reference rules."""

import io
import subprocess
import sys

import numpy as np
import pytest

import reference
from mancala_agents import make_agent
from mancala_agents.protocols import manchester_server
from mancala_env import Rules
from support import MANCALA, start

RULES = Rules(7, 7, empty_capture=False)
START = (7, 7, 7, 7, 7, 7, 7, 0) * 2  # South's half first.
SOUTH, NORTH = 0, 1


def change(move, board, turn):
    return f"CHANGE;{move};{','.join(map(str, board[8:] + board[:8]))};{turn}"


def referee(exchange, seat, their_opening=None, they_swap=False):
    """Play at random. `exchange(line, due)` sends a line. Returns our margin, and if we swapped."""
    board, player, rng, swapped = START, SOUTH, np.random.default_rng(0), False
    answer = exchange(f"START;{'North' if seat else 'South'}", seat == SOUTH)
    for turn in range(999):
        if turn == 1 and (answer == "SWAP" if seat == NORTH else they_swap):
            seat, swapped = 1 - seat, seat == NORTH
            answer = None if swapped else exchange(change("SWAP", board, "YOU"), True)
        if player == seat:
            kind, pit = answer.split(";")
            action = int(pit) - 1
            assert kind == "MOVE" and action in reference.legal(RULES, board, player)
        else:
            action = rng.choice(reference.legal(RULES, board, player)) if turn else their_opening
        board, player = reference.play(RULES, board, player, action)
        player = player if turn else NORTH
        if reference.is_over(RULES, board):
            exchange(change(action + 1, board, "END"), False)
            return reference.lead(RULES, board, seat), swapped
        answer = exchange(
            change(action + 1, board, "YOU" if player == seat else "OPP"), player == seat
        )
    raise AssertionError("the game did not end")


def in_this_process():
    player = manchester_server._Conversation(
        make_agent("heuristic", RULES), "ours", np.random.default_rng(0)
    )

    def exchange(line, due):
        answer = player.hear(line)
        assert (answer is not None) == due
        return answer

    return exchange


@pytest.mark.parametrize("they_swap", [False, True])
def test_games_from_the_south(they_swap):
    assert referee(in_this_process(), SOUTH, they_swap=they_swap)[0] > 0


def test_from_the_north_it_swaps_after_some_openings_only():
    results = [referee(in_this_process(), NORTH, action) for action in range(7)]
    assert all(margin > 0 for margin, _ in results)
    assert {swapped for _, swapped in results} == {False, True}


def test_the_first_move_leaves_the_opponent_least_to_choose(monkeypatch):
    worths = iter([9, 4, -1, -6, 2, -3, 8])
    monkeypatch.setattr("mancala_agents.arena.swap_rule._worth", lambda state: next(worths))
    assert in_this_process()("START;South", True) == "MOVE;3"


def test_the_command_flushes_each_line_and_keeps_an_agents_prints_out(tmp_path):
    (tmp_path / "chatty.py").write_text(
        "class Agent:\n"
        "    def __init__(self, rules): print('hello')\n"
        "    def act(self, boards, rng): print('hmm'); return boards[:, :7].argmax(axis=1)\n"
    )
    with start("engine", "python:chatty.Agent", stdin=subprocess.PIPE, cwd=tmp_path) as engine:

        def exchange(line, due):
            print(line, end="\r\n", file=engine.stdin, flush=True)
            return engine.stdout.readline().strip() if due else None

        referee(exchange, SOUTH, they_swap=True)
        exchange("END", False)
        assert (engine.wait(), engine.stdout.read()) == (0, "")
        assert "hmm" in engine.stderr.read()


LOUD = """
import atexit, ctypes, os, subprocess, sys

class Agent:
    def __init__(self, rules):
        atexit.register(print, "goodbye")

    def act(self, boards, rng):
        print("p" * 70_000)
        os.write(2, b"e" * 70_000)
        ctypes.PyDLL(None).printf(b"c" * 70_001)  # This holds the interpreter's lock.
        subprocess.run([sys.executable, "-Sc", "print('s' * 70_000)"])
        return boards[:, :7].argmax(axis=1)
"""
TWO_MOVES = f"START;North\n{change(1, START, 'OPP')}\n" + f"{change(1, START, 'YOU')}\n" * 2


@pytest.mark.skipif(sys.platform != "linux", reason="uses the C library and Linux's pipes")
@pytest.mark.parametrize("is_read", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_loud_agent_stalls_nothing_and_errors_are_still_told(tmp_path, is_read):
    (tmp_path / "loud.py").write_text(LOUD)
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(
        [*MANCALA, "engine", "python:loud.Agent"], cwd=tmp_path, **pipes
    ) as engine:
        engine.stdin.write(f"{TWO_MOVES}nonsense\n".encode())
        engine.stdin.flush()
        try:
            if not is_read:
                engine.wait(120)
            output, errors = engine.communicate(timeout=120)
        finally:
            engine.kill()
    assert (engine.returncode, output) == (2, b"MOVE;1\n" * 2)
    assert b"error: line 5" in errors and b"goodbye" in errors
    assert not is_read or all(errors.count(letter) > 140_000 for letter in b"pecs")


def test_lines_end_in_a_line_feed_where_the_system_would_add_more(mancala, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO(TWO_MOVES))
    sys.stdout.reconfigure(newline="\r\n")
    output = mancala("engine", "random")
    assert output.count("\n") == 2 and "\r" not in output


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("START;East", "expected START"),
        (change(8, START, "YOU"), "1 to 7"),
        (change(1, START, "ME"), "YOU, OPP or END"),
        (change(1, START[:-1], "YOU"), "16 whole numbers"),
        (change(1, (8, *START[1:]), "YOU"), "99 stones"),
        (change(1, (49, *[0] * 14, 49), "YOU"), "over"),
    ],
)
def test_a_bad_line_is_named(mancala, monkeypatch, line, cause):
    monkeypatch.setattr("sys.stdin", io.StringIO(f"START;North\n\n{line}\n"))
    error = mancala.refusal("engine", "random")
    assert "line 3" in error and cause in error
