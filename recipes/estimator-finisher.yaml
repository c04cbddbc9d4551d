# Makes the shipped estimator for leftovers=finisher.
algorithm: estimator
rules: {leftovers: finisher}
start_from: agents/mancala_agents/weights/estimator-kalah.safetensors
steps: 7_000_000
network: {width: 128, stages: [18, 25, 32, 40, 50]}
estimator:
  variants:
    - empty_capture=false
    - capturer_stays=true
    - empty_capture=false,capturer_stays=true
  other_stones: [3, 5, 6]
  learning_rate: 3e-3
  endgames: true
  depth: 2.25
  random_moves: 0.15
  return_share: 0.7
  batch_size: 3072
  reuse: 1.5
  decay_steps: 7_000_000
threads: 1
evaluation: {every: 1_000_000_000}
