# Made the network that most shipped ones start from: AlphaZero's defaults, for longer.
algorithm: alphazero
steps: 80_000_000
