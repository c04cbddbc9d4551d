# Made the shipped estimator for Oware.
# It is the run's last.safetensors, saved in float16.
algorithm: estimator
rules: oware
steps: 50_000_000
network: {factory: mancala_training.learners.estimator.model.Model}
estimator:
  stages: [9, 14, 20, 28, 38]
  decay_steps: 50_000_000
threads: 1
evaluation: {every: 1_000_000_000}
