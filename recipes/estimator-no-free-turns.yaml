# Made the shipped estimator for free_turns=false.
# It is the run's last.safetensors, saved in float16. Run this in a clone.
algorithm: estimator
rules: {free_turns: false}
start_from: agents/mancala_agents/weights/estimator-kalah.safetensors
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
  decay_steps: 8_000_000
threads: 1
evaluation: {every: 1_000_000_000}
