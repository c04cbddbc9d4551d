# What `make train` runs: half a minute of plain self-play, on all cores, under any rules.
algorithm: estimator
minutes: 0.5
evaluation: {every: 2_000_000}
