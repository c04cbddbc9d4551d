# Closes the holes of the network that pretrained-capturer-stays-tutor.yaml makes.
algorithm: repair
rules: {capturer_stays: true}
start_from: runs/recipes/pretrained-capturer-stays-tutor.safetensors
steps: 100_000_000
threads: 1
repair:
  float16: true
  prove_stones: [3, 4]
  other_stones: [3]
  layers: [inner.2, outer.2, policy]
