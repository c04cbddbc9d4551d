# Made the shipped estimator for Awari.
# It is the run's last.safetensors, saved in float16.
algorithm: estimator
rules: awari
steps: 6_000_000
network: {factory: mancala_training.learners.estimator.model.Model}
estimator:
  stages: [11, 15, 20, 28, 38]
  decay_steps: 6_000_000
threads: 1
evaluation: {every: 1_000_000_000}
