# AlphaZero with a network and batches sized for one GPU. It has not yet been run on one.
algorithm: alphazero
device: cuda
minutes: 30
network: {width: 512, blocks: 4}
evaluation: {every: 10_000_000}
alphazero:
  games: 32_768           # Each simulation evaluates one leaf of every game in one batch.
  simulations: 12
  buffer_size: 2_000_000
  batch_size: 16_384
  reuse: 2
  learning_rate: 2e-3
  learning_rate_half_life: 50_000_000
