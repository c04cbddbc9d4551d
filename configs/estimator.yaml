# Ten minutes of plain self-play, with the settings that suit a run of that length.
# docs/config.md explains each key.
algorithm: estimator
minutes: 10               # A run ends at `minutes` or `steps`, whichever comes first.
network: {width: 512}     # A wider network plays fewer games in the time, but has room for more.
evaluation: {every: 10_000_000}

estimator:
  batch_size: 8192
  learning_rate_half_life: 10_000_000
