# Made the shipped network for OpenSpiel's rules, from the standard one.
algorithm: alphazero
rules: {empty_capture: false}
start_from: pretrained
steps: 2_000_000
alphazero:
  learning_rate: 1e-3
