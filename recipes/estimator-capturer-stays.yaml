# Made the shipped estimator for capturer_stays=true.
# It is the run's last.safetensors, saved in float16. Run this in a clone.
algorithm: estimator
rules: {capturer_stays: true}
start_from: agents/mancala_agents/weights/estimator-kalah.safetensors
steps: 4_000_000
network: {factory: mancala_training.learners.estimator.model.Model}
estimator:
  variants: [empty_capture=false]
  other_stones: [3, 5, 6]
  learning_rate: 2e-3
  decay_steps: 4_000_000
threads: 1
evaluation: {every: 1_000_000_000}
