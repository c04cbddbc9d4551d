# Made the shipped network for 7 pits with 7 stones.
# It is the run's last.safetensors, saved in float16. Run this in a clone.
algorithm: alphazero
rules: {pits: 7, stones: 7}
start_from: agents/mancala_agents/weights/pretrained-7x7-no-empty-capture.safetensors
steps: 8_000_000
alphazero: {buffer_size: 100_000, random_moves: 0.2}
threads: 1
evaluation: {every: 2_000_000}
