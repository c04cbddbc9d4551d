# Two minutes of plain self-play on Oware.
algorithm: estimator
rules: oware
minutes: 2
evaluation: {against: [heuristic, "alphabeta:depth=4"]}
