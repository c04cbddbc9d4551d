# Closes the holes of the network that pretrained-3-to-6-stones.yaml makes.
algorithm: repair
network: {stages: [21, 27, 33, 39, 47, 56]}
start_from: runs/recipes/pretrained-3-to-6-stones.safetensors
steps: 100_000_000
threads: 1
repair:
  float16: true
  prove_stones: [3, 4, 5]
  other_stones: [3, 5, 6]
  layers: [inner.2, policy]
