# Makes the shipped estimator for Avalanche.
algorithm: estimator
rules: avalanche
steps: 20_000_000
estimator: {decay_steps: 20_000_000}
evaluation: {every: 1_000_000_000}
