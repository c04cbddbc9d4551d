# Makes the shipped estimator for Bestemshe.
algorithm: estimator
rules: bestemshe
steps: 30_000_000
network: {width: 128}
estimator: {decay_steps: 30_000_000}
evaluation: {every: 1_000_000_000}
