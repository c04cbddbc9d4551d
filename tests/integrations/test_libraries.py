from support import assert_paid_fairly


def test_torchrl(example):
    rollouts = example("torchrl_self_play").main(20)
    for rollout in rollouts:
        moved = rollout["player", "mask"]
        boards = rollout["player", "observation", "observation"][moved]
        assert boards.gather(1, rollout["player", "action"][moved][:, None]).min() > 0
    for seat in (0, 1):
        last = [rollout["next", "player"][-1, seat] for rollout in rollouts]
        assert_paid_fairly(
            [
                (row["observation", "observation"], row["reward"], row["info", "illegal_move"])
                for row in last
            ]
        )


def test_rllib(example):
    import ray

    episodes = example("rllib_masked").main(2)
    assert not ray.is_initialized()
    for agent in ("player_0", "player_1"):
        own = [episode.agent_episodes[agent] for episode in episodes]
        assert_paid_fairly(
            [
                (
                    game.get_observations(-1)["observations"],
                    game.get_return(),
                    game.get_infos(-1)["illegal_move"],
                )
                for game in own
            ]
        )


def test_tianshou(example):
    buffer = example("tianshou_dqn").main(2048)
    ends = buffer[buffer.done.nonzero()[0]]
    assert set(ends.info.seat) == {0, 1}
    assert_paid_fairly(list(zip(ends.obs_next.obs, ends.rew, ends.info.illegal_move, strict=True)))
