"""Whole games in TextArena. It gives each player one more try after an invalid move."""

import random
import re

import textarena as ta

from mancala_env import State, text

MOST_MOVES = 1000  # Some variants can go round for ever.


class Mancala(ta.Env):
    def __init__(self, rules="kalah"):
        self.rules = rules

    def reset(self, num_players, seed=None):
        self.game = State.initial(self.rules)
        self.state = ta.TwoPlayerState(num_players, seed)
        self.state.reset({}, lambda player_id, game_state: f"You are Player {player_id}.")
        self.show()

    def step(self, action):
        move = text.parse(action, self.game)
        if move is None:
            self.state.set_invalid_move("The last \\boxed{} must hold a pit that you may play.")
            return self.state.step()
        self.game = self.game.play(move)
        if self.game.winner is not None:
            self.state.set_winner(self.game.winner, f"The stores hold {self.game.scores}.")
        elif self.game.is_over or self.state.turn >= MOST_MOVES:
            self.state.set_draw(f"The stores hold {self.game.scores}.")
        else:
            self.show()
        # After a free turn the same player moves again.
        return self.state.step(rotate_player=self.game.player != self.state.current_player_id)

    def show(self):
        self.state.add_observation(
            text.prompt(self.game), ta.ObservationType.GAME_BOARD, to_id=self.game.player
        )


def any_pit(observation):
    """In the place of a model. The observation holds all the prompts so far."""
    pits = re.findall(r"may play: ([\d, ]+)", observation)[-1].split(", ")
    return f"\\boxed{{{random.choice(pits)}}}"


def main(players, rules="kalah", seed=0):
    game = Mancala(rules)
    env = ta.wrappers.LLMObservationWrapper(game)
    env.reset(num_players=2, seed=seed)
    done = False
    while not done:
        player, observation = env.get_observation()
        done, _ = env.step(players[player](observation))
    return env.close()[0], game.game


if __name__ == "__main__":
    print(*main([any_pit, any_pit]))
