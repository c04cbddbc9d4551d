# PPO under other rules, with scripted opponents in some of its games.
# No solved positions ship for these rules, so the score against baselines picks the checkpoint.
algorithm: ppo
minutes: 2
rules:
  stones: 3
  capturer_stays: true
  leftovers: finisher
ppo:
  scripted_opponents: [heuristic, "alphabeta:depth=2"]
