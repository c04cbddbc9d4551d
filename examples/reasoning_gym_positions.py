"""Solved positions as a reasoning-gym data set. Their file holds no test position:

mancala positions --rules pits=4,free_turns=false --out positions.jsonl
"""

from dataclasses import dataclass

import numpy as np
import reasoning_gym
from reasoning_gym.dataset import ProceduralDataset
from reasoning_gym.factory import register_dataset

from mancala_agents import load_positions
from mancala_env import State, text


@dataclass
class MancalaConfig:
    file: str = "positions.jsonl"
    seed: int = 0
    size: int = 500


class MancalaDataset(ProceduralDataset):
    def __init__(self, config):
        super().__init__(config, config.seed, config.size)
        solved = load_positions(config.file)
        self.rules = solved.rules
        self.boards = solved.boards
        self.values = solved.values
        self.order = np.random.default_rng(self.seed).permutation(len(self.boards))

    def __getitem__(self, index):
        row = self.order[index % len(self.order)]
        state = State(self.rules, self.boards[row])
        values = self.values[row]
        return {
            "question": text.prompt(state),
            "answer": f"\\boxed{{{np.nanargmax(values) + 1}}}",
            "metadata": {"source_dataset": "mancala", "row": int(row), "position": str(state)},
        }

    def score_answer(self, answer, entry):
        """1 for any best move, down to 0 for the worst move or for none."""
        row = entry["metadata"]["row"]
        state = State(self.rules, self.boards[row])
        values = self.values[row]
        action = text.parse(answer or "", state)
        if action is None:  # reasoning-gym passes on only what stood between the answer tags.
            action = text.parse(f"<answer>{answer}</answer>", state)
        if action is None:
            return 0.0
        worst, best = np.nanmin(values), np.nanmax(values)
        return 1.0 if values[action] == best else float((values[action] - worst) / (best - worst))


register_dataset("mancala", MancalaDataset, MancalaConfig)

if __name__ == "__main__":
    data = reasoning_gym.create_dataset("mancala", size=10)
    print(data[0]["question"], data[0]["answer"], sep="\n")
