# Made the shipped network for Congkak.
# It is the run's last.safetensors, saved in float16.
algorithm: alphazero
rules: congkak
steps: 1_200_000
network: {width: 160, blocks: 2}
alphazero: {simulations: 32, games: 512, buffer_size: 100_000, batch_size: 1024, reuse: 3, random_moves: 0.1, learning_rate_half_life: 600_000}
threads: 1
evaluation: {every: 200_000}
