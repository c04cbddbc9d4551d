import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import reference
from mancala_env import Rules, State, text

TEXT = "mancala_env:MancalaText-v0"


@pytest.mark.parametrize(
    ("reply", "action"),
    [
        (r"\boxed{2}", 1),
        (r"Not \boxed{2}, but $\boxed{ \text{pit 6} }$. It holds 4.", 5),
        (r"\boxed{2}, or rather \boxed{N}", None),
        (r"\boxed{2}, or rather \boxed{3", None),
        (r"\boxed{\text{2} or 3}", None),
        *(
            (rf"\boxed{{{inside}}}", None)
            for inside in ("1", "0", "7", "-2", "2.5", "2, 3", "9" * 9999)
        ),
        ("I play pit 2.", None),
    ],
    ids=lambda each: str(each)[:30],
)
def test_only_the_last_box_counts(reply, action):
    assert text.parse(reply, State.parse("0,5,5,5,5,4,0/4,4,4,4,4,4,0/A")) == action


def test_a_prompt_is_from_the_movers_side_and_states_the_variant():
    as_a, as_b = "1,0,3,4,5,6,7/0,0,0,0,0,9,8/A", "0,0,0,0,0,9,8/1,0,3,4,5,6,7/B"
    prompt = text.prompt(State.parse(as_b))
    assert prompt == text.prompt(State.parse(as_a))
    assert "your pits 1 to 6: 1, 0, 3, 4, 5, 6\n" in prompt and "play: 1, 3, 4, 5, 6." in prompt
    games = ["kalah", "oware", "awari", "avalanche", "congkak,pits=6,stones=4"]
    games += ["empty_capture=no", "capturer_stays=yes", "leftovers=finisher", "free_turns=no"]
    games += ["sow_store=no", "ends=mover"]
    assert len({text.prompt(State.initial(each)) for each in games}) == len(games)


@pytest.mark.parametrize("options", [{}, {"rules": "pits=3,stones=2", "reward": "regret"}])
def test_gymnasiums_checker_passes(options):
    check_env(gymnasium.make(TEXT, **options).unwrapped, skip_render_check=True)


def test_a_bad_reply_gets_one_retry_each_move():
    env = gymnasium.make(TEXT, seat=0, rules="stones=3")
    env.reset(seed=0)
    told, reward, ended, _, info = env.step("Pit 4!")
    assert ("one more try" in told, reward, ended, info["retry"]) == (True, 0, False, True)
    assert env.step(r"\boxed{4}")[0] == text.prompt(State.initial("stones=3").play(3))
    assert "pit 4 is empty" in env.step(r"\boxed{4}")[0]
    _, reward, ended, _, info = env.step(r"\boxed{9}")
    assert (reward, ended, info["illegal_move"], info["winner"]) == (-1, True, True, 1)


@pytest.mark.parametrize("name", [TEXT, "mancala_env:Mancala-v0"])
def test_regret_pays_each_move_its_cost_by_brute_force(name):
    rules, rng, paid = Rules(3, 2), np.random.default_rng(0), []
    env = gymnasium.make(name, rules=rules, reward="regret")
    for seed in range(10):
        env.reset(seed=seed)
        while not (state := env.unwrapped.game).is_over:
            values, action = (
                reference.action_values(rules, state.board, state.player),
                rng.choice(state.legal_actions()),
            )
            paid.append(env.step(rf"\boxed{{{action + 1}}}" if name == TEXT else action)[1])
            assert paid[-1] == values[action] - max(values.values())
    assert min(paid) < 0 == max(paid)


def test_regret_in_a_batch_and_where_there_is_none():
    options = {
        "rules": "pits=3,stones=2",
        "reward": "regret",
        "seat": 0,
        "starts": ["0,2,2,1/2,2,2,1/A"],
    }
    envs = gymnasium.make_vec("mancala_env:Mancala-v0", 3, **options)
    envs.reset(seed=0)
    values = reference.action_values(Rules(3, 2), (0, 2, 2, 1, 2, 2, 2, 1), 0)
    costs = [values[action] - max(values.values()) for action in (1, 2)]
    assert envs.step(np.arange(3))[1].tolist() == [-24, *costs]
    assert envs.step(np.ones(3, int))[1][0] == 0  # Its game begins again.
    for rules, cause in (("oware", "cannot be solved"), ("awari", "endgame table")):
        with pytest.raises(ValueError, match=cause):
            gymnasium.make(TEXT, rules=rules, reward="regret")
