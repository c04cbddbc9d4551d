"""The built-in learners, by the name that `algorithm` takes."""

LEARNERS = {
    "ppo": "mancala_training.learners.ppo.learner:PPO",
    "alphazero": "mancala_training.learners.alphazero.learner:AlphaZero",
    "tutored": "mancala_training.learners.tutored.learner:Tutored",
    "lookahead": "mancala_training.learners.lookahead.learner:Lookahead",
}
"""Each has the config section of its name. They are imported on use, since they need torch."""

USERS = "python:"
"""What a user's own learner begins with. Its section is `learner`."""
