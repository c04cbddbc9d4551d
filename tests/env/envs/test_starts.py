import json

import gymnasium
import pytest

import mancala_env
from mancala_env import BatchEnv, Rules, State
from mancala_env.game.starts import as_starts
from support import FIXTURES

STARTS = ["0,0,0,0,0,1,23/0,0,0,0,2,3,19/A", "0,0,0,0,2,3,9/0,0,0,0,0,1,9/B"]


def positions(env):
    return {str(env.game(row)) for row in range(env.num_envs)}


def test_every_restart_draws_a_start():
    env = BatchEnv(50, starts=[STARTS[0], State.parse(STARTS[1])])
    env.reset(seed=0)
    for _ in range(3):
        assert positions(env) == set(STARTS)
        assert env.step([5] * 50).terminated.all()


def test_the_other_environments_draw_them_too():
    env, seen = mancala_env.env(starts=STARTS), set()
    for seed in range(20):
        env.reset(seed=seed)
        seen.add(str(env.game))
    assert seen == set(STARTS)
    envs = gymnasium.make_vec("mancala_env:Mancala-v0", 3, seat=0, starts=STARTS[0])
    envs.reset(seed=0)
    envs.step([5] * 3)
    assert envs.step([5] * 3)[0].tolist() == [list(State.parse(STARTS[0]).board)] * 3


def test_first_player_swaps_the_seats_of_a_start():
    env = BatchEnv(50, starts=STARTS[:1], first_player="random")
    env.reset(seed=0)
    assert positions(env) == {STARTS[0], "0,0,0,0,2,3,19/0,0,0,0,0,1,23/B"}


def test_a_file_as_people_save_it(tmp_path):
    path = tmp_path / "starts.txt"
    path.write_text(f'\ufeff# Endings\r\n\r\n"{STARTS[0]}"\r\n {STARTS[1].lower()} # B wins')
    env = BatchEnv(50, starts=path)
    env.reset(seed=0)
    assert positions(env) == set(STARTS)


def test_position_sets_and_game_records_serve_as_starts(tmp_path):
    header, first, *_ = (FIXTURES / "positions-v1.jsonl").read_text().splitlines()
    (tmp_path / "set").write_text(f"{header}\n{first}\n")
    env = BatchEnv(1, rules=json.loads(header)["rules"], starts=str(tmp_path / "set"))
    assert env.reset().observation[0].tolist() == json.loads(first)["board"]
    game = {"format": "mancala-game", "rules": "pits=2,stones=1", "start": "1,1,0/1,1,0/A"}
    (tmp_path / "games").write_text(json.dumps(game | {"moves": [1, 0]}))
    env = BatchEnv(50, rules=game["rules"], starts=tmp_path / "games")
    env.reset(seed=0)
    assert positions(env) == {game["start"], "1,0,1/1,1,0/A"}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("4,4,0/4,4,0/A", "6 pits"),
        ("0,0,0,0,0,0,24/1,0,0,0,0,0,23/A", "over"),
        ("9,9,9,9,9,9,0/4,4,4,4,4,4,0/A", "at most 48"),
        ('{"format":"mancala-positions","rules":"oware"}', "oware"),
        ('{"format":"mancala-game","version":1,"rul', "not a whole JSON object"),
        *((cell, "spreadsheet") for cell in ("#REF!", '"#N/A"', ";#DIV/0!;", "4,#NAME?,4")),
        ("0,0,,0,0,0,1,23/0,0,0,0,2,3,19/A", "cannot read"),
        ("0,0,0,0,0,1.05,23/0,0,0,0,2,3,19/A", "cannot read"),
        ("missing", "cannot read"),
        pytest.param("1," * 600_000, "longer than the limit", id="huge"),
    ],
)
def test_a_bad_line_is_named(tmp_path, line, cause):
    (tmp_path / "starts").write_text(f"{STARTS[0]}\n\n{line}\n")
    with pytest.raises(ValueError, match=f"line 3: .*{cause}"):
        BatchEnv(1, starts=tmp_path / "starts")


@pytest.mark.parametrize(
    ("starts", "cause"), [([], "no positions"), ([STARTS[0], 7], "position 2"), ("none", "none")]
)
def test_bad_starts(starts, cause):
    with pytest.raises(ValueError, match=cause):
        mancala_env.env(starts=starts)


@pytest.mark.parametrize(
    "text",
    [
        "{},,\r\n,,,,,,\r\n{},,\r\n",
        ',"{}",""\n"","",""\n,"{}",""\n',
        "My endings;;\n\nposition\n{}\n{}",
        "\ufeff{}\r\n\ufeff{}\r\n",
        "\ufeff{}\ufeff{}",
        "#### Endings\n{} # was #REF!\n#NOTE! B wins\n{}\t#2",
    ],
)
@pytest.mark.parametrize("separator", [",", ";", "\t", ", ", ",\t", ".0,", '","'])
def test_a_file_from_a_spreadsheet_or_joined_from_two(tmp_path, text, separator):
    rows = [start.replace(",", separator) for start in STARTS]
    (tmp_path / "starts").write_bytes(text.format(*rows).encode())
    assert list(map(str, as_starts(tmp_path / "starts", Rules()))) == STARTS


def test_an_ogn_file_gives_the_positions_of_its_games():
    starts = as_starts(FIXTURES / "games.ogn", Rules(game="oware"))
    assert [str(each) for each in (starts[1], *starts[5:])] == [
        "4,4,4,4,4,0,0/5,5,5,5,4,4,0/B",
        "0,0,0,0,1,1,23/1,0,3,0,0,0,19/A",
    ]
    with pytest.raises(ValueError, match=r"games\.ogn, the position has the rules game=oware"):
        as_starts(FIXTURES / "games.ogn", Rules())
