# Made the shipped network for the standard rules: a larger one than alphazero.yaml's, for longer.
algorithm: alphazero
steps: 60_000_000
network: {width: 256, blocks: 3}
evaluation: {every: 1_000_000}
alphazero:
  buffer_size: 200_000
  learning_rate: 2.5e-3
  learning_rate_half_life: 6_000_000
