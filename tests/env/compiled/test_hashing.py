from itertools import product

import numpy as np

from mancala_env.compiled.hashing import first_slot, position_hash, position_keys, repetition_hash
from mancala_env.compiled.sides import NARROW, pack_side

# They differ only in their last pits, whose bits a multiplication alone mixes worst.
SIDES = [pack_side([1] * 5 + list(last), NARROW) for last in product(range(4), repeat=3)]
POSITIONS = np.array(list(product(SIDES, SIDES)))


def assert_well_spread(slots):
    """By chance, as many positions as slots fill 63% of them."""
    assert len(set(slots)) > 0.6 * len(POSITIONS)


def test_similar_positions_get_different_slots():
    hashes = [position_hash(own, other, 0) for own, other in POSITIONS.tolist()]
    assert_well_spread([first_slot(each, len(POSITIONS)) for each in hashes])


def test_both_ends_of_a_key_are_mixed():
    keys = position_keys(*POSITIONS.T)
    assert len(set(keys)) == len(POSITIONS)
    assert_well_spread(keys % len(POSITIONS))
    assert_well_spread(keys >> 52)


def test_the_hash_that_resume_files_hold_is_that_of_0_2():
    own, other = pack_side([4, 0, 5, 5, 1, 7], NARROW), pack_side([0, 6, 2, 4, 4, 3], NARROW)
    assert [repetition_hash(own, other, player) >> 3 for player in (0, 1)] == [3903, 4791]
