# Made the shipped network for 3, 5 and 6 stones.
# It is the run's last.safetensors, saved in float16. Run this in a clone.
algorithm: alphazero
rules: {stones: 6}
start_from: agents/mancala_agents/weights/pretrained.safetensors
steps: 12_000_000
alphazero: {other_stones: [6, 5, 3], buffer_size: 100_000, random_moves: 0.2}
threads: 1
evaluation: {every: 2_000_000}
