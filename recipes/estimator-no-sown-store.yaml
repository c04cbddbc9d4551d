# Made the shipped estimator for sow_store=false.
# It is the run's last.safetensors, saved in float16.
algorithm: estimator
rules: {sow_store: false}
steps: 8_000_000
network: {factory: mancala_training.learners.estimator.model.Model}
estimator:
  variants:
    - empty_capture=false
    - capturer_stays=true
    - empty_capture=false,capturer_stays=true
    - leftovers=finisher
    - leftovers=finisher,empty_capture=false
    - leftovers=finisher,capturer_stays=true
    - leftovers=finisher,empty_capture=false,capturer_stays=true
  other_stones: [3, 5, 6]
  stages: [12, 18, 26, 36, 48]
  decay_steps: 8_000_000
threads: 1
evaluation: {every: 1_000_000_000}
