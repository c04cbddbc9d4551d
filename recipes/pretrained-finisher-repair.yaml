# Closed the holes of the network that pretrained-finisher.yaml made.
# Run it by `python benchmarks/repair_shipped.py pretrained-finisher`, which writes its start.
algorithm: repair
rules: {leftovers: finisher}
start_from: runs/pretrained-finisher-unrepaired.safetensors
steps: 30_000_000
threads: 1
repair:
  float16: true
  prove_stones: [3, 4]
  other_stones: [3]
  layers: [inner.2, outer.2, policy]
