# Made the shipped network for 3, 5 and 6 stones, from the standard one. Run it in a clone.
algorithm: alphazero
rules: {stones: 6}
start_from: agents/mancala_agents/weights/pretrained.safetensors
steps: 2_000_000
alphazero:
  other_stones: [5, 3]
  learning_rate: 1e-3
