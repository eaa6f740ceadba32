"""Seeded random numbers, against Python's own generator."""

from random import Random

from nnwalk.compute.seeded_random import BLOCK, Stream


def test_a_streams_numbers_are_pythons_own_from_one_block_to_the_next():
    stream, python, sizes = Stream("variant", 7), Random("variant/7"), Random(0)
    for count in [*(sizes.randint(0, 900) for _ in range(60)), 3 * BLOCK, 1]:
        read = stream.ahead(count + sizes.randint(0, 50))
        assert read[:count].tolist() == [python.random() for _ in range(count)]
        stream.skip(count)
