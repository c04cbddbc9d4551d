# Trains the learner in q_learning.py. Run it from this folder, where Python finds that file.
algorithm: python:q_learning.QLearning
steps: 500_000
network: {width: 128, blocks: 1}
evaluation: {every: 100_000, against: [greedy]}
learner:                  # Keyword arguments for QLearning.
  exploration: 0.3
  learning_rate: 2e-3
