# Two minutes of plain self-play on Avalanche.
algorithm: estimator
rules: avalanche
minutes: 2
evaluation: {against: [heuristic, "alphabeta:depth=4"]}
