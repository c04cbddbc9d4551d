# AlphaZero self-play on Oware. Oware has no exact values, so scores pick the best checkpoint.
algorithm: alphazero
rules: oware
minutes: 5
network: {width: 192, blocks: 2}
evaluation: {games: 200, against: [heuristic, "alphabeta:depth=4"]}
alphazero: {buffer_size: 100_000}
