# Closed the holes of the network that pretrained-capturer-stays-tutor.yaml made.
# Run it by `python benchmarks/repair_shipped.py pretrained-capturer-stays`, which writes its start.
algorithm: repair
rules: {capturer_stays: true}
start_from: runs/pretrained-capturer-stays-tutored.safetensors
steps: 100_000_000
threads: 1
repair:
  float16: true
  prove_stones: [3, 4]
  other_stones: [3]
  layers: [inner.2, outer.2, policy]
