# Made the shipped network for Awari.
# It is the run's last.safetensors, saved in float16.
algorithm: alphazero
rules: awari
steps: 22_000_000
network: {width: 192, blocks: 2}
alphazero: {buffer_size: 100_000, random_moves: 0.2}
threads: 1
evaluation: {every: 2_000_000}
