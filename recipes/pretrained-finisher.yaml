# Made the shipped network for the variation in which the finisher takes the leftovers.
# It is the run's last.safetensors, saved in float16. Run this in a clone.
algorithm: alphazero
rules: {leftovers: finisher}
start_from: agents/mancala_agents/weights/pretrained.safetensors
steps: 16_000_000
alphazero: {other_stones: [4, 3], buffer_size: 100_000}
threads: 1
evaluation: {every: 2_000_000}
