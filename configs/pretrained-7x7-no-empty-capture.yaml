# Made the shipped network for the game of the Manchester protocol.
# It is the run's last.safetensors, saved in float16.
algorithm: alphazero
rules: {pits: 7, stones: 7, empty_capture: false}
steps: 38_000_000
network: {width: 192, blocks: 2}
alphazero: {buffer_size: 100_000, random_moves: 0.2}
threads: 1
evaluation: {every: 2_000_000}
