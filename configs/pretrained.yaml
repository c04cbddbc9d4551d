# Made the shipped network for the standard rules: alphazero.yaml, for longer.
algorithm: alphazero
steps: 80_000_000
