# What `make train` runs. In two minutes AlphaZero gets much further than PPO.
algorithm: alphazero
minutes: 2
