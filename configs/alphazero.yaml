# AlphaZero self-play, sized for a laptop. Apart from `blocks`, every value shown is the default.
# docs/config.md explains each key.
algorithm: alphazero
# rules: {pits: 6, stones: 4}  # With `start_from`, the default is the rules of that checkpoint.
seed: 0
device: auto              # cuda if there is a GPU
minutes: 10               # A run ends at `minutes` or `steps`, whichever comes first.

network:
  width: 256
  blocks: 2               # Residual blocks of two layers each. A third suits far longer runs.

alphazero:
  games: 1024             # Played at once.
  simulations: 8          # A move. Below `pits`, some moves go unsearched and learning suffers.
  random_moves: 0.35      # Without many of these, self-play meets too few kinds of position.
  buffer_size: 200_000    # Small, because old targets came from a weaker network.
  batch_size: 2048
  reuse: 1.5              # How often a position is learned from, on average.
  learning_rate: 2.5e-3
  learning_rate_half_life: 6_000_000
