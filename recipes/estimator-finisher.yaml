# Made the shipped estimator for leftovers=finisher.
# It is the run's last.safetensors, saved in float16. Run this in a clone.
algorithm: estimator
rules: {leftovers: finisher}
start_from: agents/mancala_agents/weights/estimator-kalah.safetensors
steps: 7_000_000
network: {factory: mancala_training.learners.estimator.model.Model}
estimator:
  variants:
    - empty_capture=false
    - capturer_stays=true
    - empty_capture=false,capturer_stays=true
  other_stones: [3, 5, 6]
  learning_rate: 3e-3
  decay_steps: 7_000_000
threads: 1
evaluation: {every: 1_000_000_000}
