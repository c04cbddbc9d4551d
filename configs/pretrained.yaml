# Made the shipped network for the standard rules: AlphaZero's defaults, for longer.
algorithm: alphazero
steps: 80_000_000
