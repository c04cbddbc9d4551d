"""Looking ahead.

- `alphabeta` and `mcts` are the classic searches, which need no network.
- `graph_search` is the search that a network guides.
- `selective` is `master`'s search, and `deepening` runs it. `analysis` joins it with the solver.
"""
