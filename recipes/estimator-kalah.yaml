# Made the shipped estimator for Kalah on 6 pits, with and without empty captures.
# It is the run's last.safetensors, saved in float16.
algorithm: estimator
rules: {stones: 4}
steps: 55_000_000
network: {factory: mancala_training.learners.estimator.model.Model}
estimator:
  variants: [empty_capture=false]
  other_stones: [3, 4, 5, 6, 6]
  decay_steps: 55_000_000
threads: 1
evaluation: {every: 1_000_000_000}
