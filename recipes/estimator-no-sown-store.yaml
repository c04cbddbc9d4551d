# Makes the shipped estimator for sow_store=false.
algorithm: estimator
rules: {sow_store: false}
steps: 40_000_000
network: {stages: [12, 18, 26, 36, 48]}
estimator:
  variants:
    - empty_capture=false
    - capturer_stays=true
    - empty_capture=false,capturer_stays=true
    - leftovers=finisher
    - leftovers=finisher,empty_capture=false
    - leftovers=finisher,capturer_stays=true
    - leftovers=finisher,empty_capture=false,capturer_stays=true
  other_stones: [3, 4, 5, 6]
  decay_steps: 40_000_000
evaluation: {every: 1_000_000_000}
