# Made the shipped network for OpenSpiel's rules, from the standard one. Run it in a clone.
algorithm: alphazero
rules: {empty_capture: false}
start_from: agents/mancala_agents/weights/pretrained.safetensors
steps: 2_000_000
alphazero:
  learning_rate: 1e-3
