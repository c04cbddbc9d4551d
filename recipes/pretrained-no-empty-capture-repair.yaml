# Closed the holes of the network that pretrained-no-empty-capture.yaml made.
# Run it by `python benchmarks/repair_shipped.py pretrained-no-empty-capture`, which writes its start.
algorithm: repair
rules: {empty_capture: false}
start_from: runs/pretrained-no-empty-capture-unrepaired.safetensors
steps: 30_000_000
threads: 1
repair:
  float16: true
