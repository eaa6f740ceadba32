"""Seeded random numbers, against Python's own generator."""

from random import Random

from nnwalk.compute.seeded_random import LARGEST_BLOCK, BulkRandom


def test_numbers_made_in_bulk_are_pythons_own_from_one_block_to_the_next():
    rng, python, sizes = BulkRandom("variant", 7), Random("variant/7"), Random(0)
    for count in [*(sizes.randint(0, 900) for _ in range(60)), 2 * LARGEST_BLOCK, 1]:
        options = tuple(map(float, range(sizes.randint(1, 5))))
        expected = [options[int(python.random() * len(options))] for _ in range(count)]
        assert list(rng.picks(options, count)) == expected
        rng.skip(3)
        assert rng.uniform() == [python.random() for _ in range(4)][-1]
