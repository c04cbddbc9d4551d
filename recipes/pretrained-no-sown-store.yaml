# Made the shipped network for the variation in which sowing skips the stores.
# It is the run's last.safetensors, saved in float16. Run this in a clone.
algorithm: alphazero
rules: {sow_store: false}
start_from: agents/mancala_agents/weights/pretrained.safetensors
steps: 6_000_000
alphazero: {other_stones: [4, 3], buffer_size: 100_000}
threads: 1
evaluation: {every: 2_000_000}
