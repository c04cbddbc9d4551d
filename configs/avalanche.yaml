# AlphaZero self-play on Avalanche.
algorithm: alphazero
rules: avalanche
minutes: 5
network: {width: 192, blocks: 2}
evaluation: {against: [heuristic, "alphabeta:depth=4"]}
alphazero: {buffer_size: 100_000, random_moves: 0.2}
