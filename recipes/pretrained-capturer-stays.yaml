# Trains the network for the variation in which the capturer stays.
algorithm: alphazero
rules: {capturer_stays: true}
start_from: runs/recipes/pretrained.safetensors
steps: 1_500_000
alphazero: {other_stones: [4, 3], buffer_size: 100_000}
threads: 1
evaluation: {every: 1_000_000_000}
