# Makes the shipped estimator for Awari.
algorithm: estimator
rules: awari
steps: 6_000_000
network: {width: 128, stages: [11, 15, 20, 28, 38]}
estimator:
  endgames: true
  depth: 2.25
  random_moves: 0.15
  return_share: 0.7
  batch_size: 3072
  reuse: 1.5
  learning_rate: 5e-3
  decay_steps: 6_000_000
threads: 1
evaluation: {every: 1_000_000_000}
