# AlphaZero self-play on Congkak.
algorithm: alphazero
rules: congkak
minutes: 5
network: {width: 192, blocks: 2}
evaluation: {against: [heuristic, "alphabeta:depth=4"]}
alphazero: {buffer_size: 100_000, random_moves: 0.2}
