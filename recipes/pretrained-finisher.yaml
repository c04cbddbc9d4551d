# Trains the network for the variation in which the finisher takes the leftovers.
algorithm: alphazero
rules: {leftovers: finisher}
start_from: runs/recipes/pretrained.safetensors
steps: 16_000_000
alphazero: {other_stones: [4, 3], buffer_size: 100_000}
threads: 1
evaluation: {every: 2_000_000}
