# Ten minutes of plain self-play. Apart from `network`, every value shown is the default.
# docs/training.md explains each key.
algorithm: estimator
minutes: 10               # A run ends at `minutes` or `steps`, whichever comes first.
network: {width: 256}     # A wider network plays fewer games in the time, but has room for more.
