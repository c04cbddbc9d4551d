# Made the shipped estimator for Kalah with 7 pits and 7 stones.
# It is the run's last.safetensors, saved in float16.
algorithm: estimator
rules: {pits: 7, stones: 7}
steps: 25_000_000
network: {factory: mancala_training.learners.estimator.model.Model}
estimator:
  variants: [empty_capture=false]
  stages: [22, 32, 44, 58, 76]
  decay_steps: 25_000_000
threads: 1
evaluation: {every: 1_000_000_000}
