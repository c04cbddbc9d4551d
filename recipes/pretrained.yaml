# Trains the network that the shipped residual ones start from: AlphaZero's defaults, for longer.
algorithm: alphazero
steps: 80_000_000
