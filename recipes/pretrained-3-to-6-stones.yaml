# Trains the network for the standard rules, with 3 to 6 stones.
algorithm: tutored
start_from: runs/recipes/pretrained.safetensors
steps: 80_000_000
network: {stages: [21, 27, 33, 39, 47, 56]}
tutored:
  other_stones: [4, 4, 4, 3, 5, 6, 6]
  table_stones: 26  # 2.7 GB.
  alphabeta_moves: 0.45
  random_moves: 0.12
  games: 8192
  buffer_size: 1_000_000
  batch_size: 16_384
  reuse: 1.5
  learning_rate: 3e-3
  decay_steps: 80_000_000
evaluation: {every: 4_000_000, games: 1000, against: ["alphabeta:depth=8"]}
