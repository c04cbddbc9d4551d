# Makes the shipped estimator for Kalah on 6 pits, with and without empty captures.
algorithm: estimator
rules: {stones: 4}
steps: 55_000_000
network: {width: 128, stages: [18, 25, 32, 40, 50]}
estimator:
  variants: [empty_capture=false]
  other_stones: [3, 4, 5, 6, 6]
  endgames: true
  depth: 2.25
  random_moves: 0.15
  return_share: 0.7
  batch_size: 3072
  reuse: 1.5
  learning_rate: 5e-3
  decay_steps: 55_000_000
threads: 1
evaluation: {every: 1_000_000_000}
