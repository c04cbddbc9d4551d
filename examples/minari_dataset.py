"""Record the `heuristic` agent's games against `greedy` as a Minari data set."""

import gymnasium
import minari
import numpy as np

from mancala_agents import make_agent


def main(games):
    env = minari.DataCollector(gymnasium.make("mancala_env:Mancala-v0", opponent="greedy"))
    agent = make_agent("heuristic")
    rng = np.random.default_rng(0)
    for game in range(games):
        board, _ = env.reset(seed=game)
        over = False
        while not over:
            board, _, terminated, truncated, _ = env.step(agent.act(board[None], rng)[0])
            over = terminated or truncated
    return env.create_dataset("mancala/heuristic-v0", algorithm_name="heuristic")


if __name__ == "__main__":
    print(main(1000).total_steps, "moves recorded")
