# Trains on the network that pretrained-capturer-stays.yaml makes, until few holes are left.
algorithm: tutored
rules: {capturer_stays: true}
start_from: runs/recipes/pretrained-capturer-stays.safetensors
steps: 20_000_000
threads: 1
tutored:
  other_stones: [3, 3, 4]
  table_stones: 22
  alphabeta_moves: 0.45
  random_moves: 0.12
  games: 4096
  buffer_size: 500_000
  batch_size: 4096
  reuse: 1.5
  learning_rate: 2e-3
  decay_steps: 20_000_000
evaluation: {every: 2_000_000}
