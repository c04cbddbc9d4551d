# Makes the shipped estimator for Toguz Kumalak.
algorithm: estimator
rules: toguz
steps: 45_000_000
network: {width: 128}
estimator: {decay_steps: 45_000_000}
evaluation: {every: 1_000_000_000}
