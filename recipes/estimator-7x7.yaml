# Makes the shipped estimator for Kalah with 7 pits and 7 stones.
algorithm: estimator
rules: {pits: 7, stones: 7}
steps: 25_000_000
network: {width: 128, stages: [22, 32, 44, 58, 76]}
estimator:
  variants: [empty_capture=false]
  endgames: true
  depth: 2.25
  random_moves: 0.15
  return_share: 0.7
  batch_size: 3072
  reuse: 1.5
  learning_rate: 5e-3
  decay_steps: 25_000_000
threads: 1
evaluation: {every: 1_000_000_000}
