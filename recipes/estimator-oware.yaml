# Makes the shipped estimator for Oware.
algorithm: estimator
rules: oware
steps: 50_000_000
network: {width: 128, stages: [9, 14, 20, 28, 38]}
estimator:
  endgames: true
  depth: 2.25
  random_moves: 0.15
  return_share: 0.7
  batch_size: 3072
  reuse: 1.5
  learning_rate: 5e-3
  decay_steps: 50_000_000
threads: 1
evaluation: {every: 1_000_000_000}
