# Closes the holes of the network that pretrained-no-empty-capture.yaml makes.
algorithm: repair
rules: {empty_capture: false}
start_from: runs/recipes/pretrained-no-empty-capture.safetensors
steps: 30_000_000
threads: 1
repair:
  float16: true
