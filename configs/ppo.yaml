# MaskablePPO in self-play. Apart from `minutes` and `network`, every value shown is the default.
# docs/config.md explains each key.
algorithm: ppo
# rules: {pits: 6, stones: 4}  # With `start_from`, the default is the rules of that checkpoint.
seed: 0
device: auto
minutes: 5                # A run ends at `minutes` or `steps`, whichever comes first.

network:
  width: 192
  blocks: 2               # Residual blocks of two layers each.

evaluation:               # Draws the learning curve and picks best.safetensors.
  every: 500_000          # Steps.
  games: 100
  against: [random, "alphabeta:depth=4"]

ppo:
  games: 1024             # Played at once, from either seat.
  rollout_steps: 16       # The learner's moves in each game between updates.
  batch_size: 2048
  epochs: 2
  learning_rate: 1e-3
  learning_rate_half_life: 4_000_000
  gamma: 1.0              # The reward is the margin, and a late stone counts as much as an early one.
  gae_lambda: 0.8
  clip_range: 0.2
  entropy_weight: 0.01
  value_weight: 0.5
  # random_opening: 4     # Random moves that start each game. With `starts`, the default is 0.
  pool_size: 4            # Frozen past selves to play against.
  snapshot_every: 100_000 # Steps between additions to the pool.
  scripted_opponents: []  # For example [heuristic, "alphabeta:depth=2"].
  scripted_share: 0.2     # Of the games, if there are any scripted opponents.
