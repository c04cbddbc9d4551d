# Trains the network for OpenSpiel's rules, from the standard one.
algorithm: alphazero
rules: {empty_capture: false}
start_from: runs/recipes/pretrained.safetensors
steps: 2_000_000
alphazero:
  learning_rate: 1e-3
