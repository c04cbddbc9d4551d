import copy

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
        *(
            (rf"\boxed{{{dressed}}}", 2)
            for dressed in (
                r"\text{Pit }3",
                r"\textbf{pit number 3}.",
                r"\mathrm{Pit}~\mathbf{3}",
                r"\;3\!",
                "**3**",
                "N = 3",
                "Pit: #3",
                r"\color{red}{3}",
                r"\boxed{3}",
            )
        ),
        *(
            (rf"\boxed{{{sum_or_guess}}}", None)
            for sum_or_guess in (r"\sqrt{3}", r"\frac{3}{1}", "{0}{3}", "3^2", "3*1", "action 3")
        ),
        (r"\fbox{3}", 2),
        ("<answer> 3 </answer>", 2),
        (r"<answer>\boxed{3}</answer>", 2),
        (r"\boxed{3} <answer>The third pit is best.</answer>", 2),
        ("<answer>2 or 3</answer>", None),
        (r"<answer>I choose \boxed{3}.</answer>", 2),
        (r"\boxed{3}, put in a \boxed{ } with the \boxed command, in <answer></answer>.", 2),
        (r"\boxed{3}, or rather \boxed", None),
        (r"<think>Try \boxed{2}, which leaves", None),
        (r"\boxed{3} <think>Or is \boxed{2} better? It", None),
        (r"<think>\boxed{2} fails.</think>Let me see.", None),
        (r"The template opened this thought: \boxed{2}.</think>", None),
        (r"<THINKING>\boxed{2}</THINKING> \boxed{3}", 2),
        (r"\boxed{3} <think>Surely not \boxed{2}.</think> Done.", 2),
        (r"[THINK]\boxed{2}", None),
        (r"<|channel|>analysis<|message|>\boxed{2}", None),
        (r"<|channel|>analysis<|message|>\boxed{2}<|channel|>final<|message|>\boxed{3}", 2),
        ("<think>" * 100_000 + r"\boxed{" * 100_000, None),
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


def test_a_prompt_can_leave_out_the_legal_moves():
    state = State.parse("1,0,3,4,5,6,7/0,0,0,0,0,9,8/A")
    listed = " The pits that you may play: 1, 3, 4, 5, 6."
    assert text.prompt(state, legal_moves=False) == text.prompt(state).replace(listed, "")
    assert listed in text.prompt(state)


def test_worker_processes_show_the_same_prompts():
    runs = []
    for mode in ("sync", "async"):
        envs = gymnasium.make_vec(TEXT, 2, mode, rules="stones=3")
        prompts = [envs.reset(seed=0)[0]]
        prompts += [envs.step(replies)[0] for replies in [(r"\boxed{1}", "Hm."), ("Hm.", "No.")]]
        envs.close()
        runs.append(prompts)
    assert runs[0] == runs[1] and "your pits 1 to 6" in runs[1][0][1]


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


@pytest.mark.parametrize("reward", ["regret", "margin", "win"])
@pytest.mark.parametrize("rules", ["pits=4,stones=2,leftovers=finisher", "pits=3,stones=4"])
def test_giving_up_never_pays_more_than_playing_on(rules, reward):
    env = gymnasium.make(TEXT, rules=rules, reward=reward, max_moves=60).unwrapped
    rng = np.random.default_rng(0)
    for seed in range(20):
        env.reset(seed=seed)
        total, ended, totals = 0, False, []
        while not ended:
            quitter = copy.deepcopy(env)
            totals.append(total + quitter.step("Pass.")[1] + quitter.step("Pass.")[1])
            _, paid, *ends, _ = env.step(rf"\boxed{{{rng.choice(env.game.legal_actions()) + 1}}}")
            total, ended = total + paid, any(ends)
        assert [*totals, total] == sorted([*totals, total])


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
    assert envs.step(np.arange(3))[1].tolist() == [-24 * 1000, *costs]
    assert envs.step(np.ones(3, int))[1][0] == 0  # Its game begins again.
    for rules, cause in (("oware", "cannot be solved"), ("awari", "endgame table")):
        with pytest.raises(ValueError, match=cause):
            gymnasium.make(TEXT, rules=rules, reward="regret")
