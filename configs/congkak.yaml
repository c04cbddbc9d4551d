# Two minutes of plain self-play on Congkak.
algorithm: estimator
rules: congkak
minutes: 2
evaluation: {against: [heuristic, "alphabeta:depth=4"]}
