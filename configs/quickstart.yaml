# What `make train` runs. In two minutes AlphaZero gets much further than PPO.
algorithm: alphazero
minutes: 2
network: {width: 192, blocks: 2}  # A small network, for more games in the time.
evaluation: {every: 250_000}
alphazero: {buffer_size: 100_000}
