# Closes a trained network's holes, until it is proved or out of time:
#     mancala train repair --set start_from=runs/alphazero-1
algorithm: repair
minutes: 10
evaluation:
  every: 1  # After each round.
