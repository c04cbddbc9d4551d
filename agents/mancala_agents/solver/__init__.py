"""Exact values: proof search and endgame tables.

Begin at `values.py`, which users call. `engine.py` runs the searches of `proof.py` and, where play
can cycle, `horizon.py`. Both end in the table of `endgame.py`, which `retrograde.py` fills.
"""
