# Closes the holes of the network that pretrained-finisher.yaml makes.
algorithm: repair
rules: {leftovers: finisher}
start_from: runs/recipes/pretrained-finisher.safetensors
steps: 30_000_000
threads: 1
repair:
  float16: true
  prove_stones: [3, 4]
  other_stones: [3]
  layers: [inner.2, outer.2, policy]
