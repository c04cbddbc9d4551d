# Makes the shipped estimator for Congkak.
algorithm: estimator
rules: congkak
steps: 20_000_000
estimator: {decay_steps: 20_000_000}
evaluation: {every: 1_000_000_000}
