"""Trials of the marker on simulated students. `python tests/simulation.py` prints the figures."""

import re
import sys
from collections import Counter, defaultdict
from itertools import count, islice
from random import Random

from networks import random_spec
from students import HABITS, CannotGoOn, Student, each, flat, partly

import nnwalk


def question(seed):
    """A spec, and the places that its blank sheet asks for."""
    keys = random_spec(seed)
    places = int(re.search(r"at least (\d+) decimal", nnwalk.sheet(keys))[1])
    return keys, nnwalk.load(keys, min_decimals=places), places


def honest_trials():
    """Each is (what was tried, the result); every other sheet is partial."""
    for seed in count():
        keys, spec, places = question(seed)
        for turn, habit in enumerate(HABITS, seed):
            try:
                answers = Student(keys, places + (turn % 7 == 0), habit).answers()
            except CannotGoOn:
                continue
            answers = partly(answers, turn, keep=["L"]) if turn % 2 else answers
            yield (seed, habit), nnwalk.check(spec, answers, only_given=True)


def shows(slipped, careful, places):
    """A slip counts when it moves a number by more than ten last places, and by 2%."""
    if not isinstance(slipped, list) or len(slipped) == len(careful):
        pairs = zip(flat(slipped), flat(careful), strict=True)
        return any(abs(x - y) > max(10 * 10.0**-places, abs(y) / 50) for x, y in pairs)
    return True


def slip_trials(partial=False):
    """Each is (seed, slip, quantity, whether it was named, how many quantities lost marks)."""
    for seed in count():
        keys, spec, places = question(seed)
        draw, habit = Random(seed), list(HABITS)[seed % len(HABITS)]
        try:
            careful = Student(keys, places, habit)
        except CannotGoOn:
            continue
        by_slip = defaultdict(list)
        for slip, name in careful.chances:
            by_slip[slip].append(name)
        for slip, names in by_slip.items():
            name = draw.choice(names)
            try:
                student = Student(keys, places, habit, (slip, name))
            except CannotGoOn:
                continue
            answers = partly(student.answers(), seed) if partial else student.answers()
            seen = answers if partial else [name]
            if any(shows(student.sheet[each], careful.sheet[each], places) for each in seen):
                items = nnwalk.check(spec, answers, only_given=True).items.values()
                named = any(slip in item["slips"] for item in items)
                yield seed, slip, name, named, sum(i["points"] < i["max_points"] for i in items)


def redrawn(keys, seed):
    """Another variant: the same network with other numbers."""
    draw = Random(-seed - 1)

    def numbers(value):
        return each(lambda _: draw.choice([-1, 1]) * draw.randint(1, 15) / 10, value)

    layers = [
        layer | {k: numbers(layer[k]) for k in "Wb" if k in layer} for layer in keys["layers"]
    ]
    variant = keys | {"layers": layers}
    for key in keys.keys() & {"input", "inputs"}:
        variant[key] = numbers(keys[key])
    # Labels have few possible values, so neighbours are taken to share them.
    if keys["loss"] in ("half_squared", "squared", "mse"):
        for key in sorted(keys.keys() & {"target", "targets"}):
            variant[key] = numbers(keys[key])
    return variant


def idle_trials():
    """Each is the share of the marks that sheets of zeros, of ones and from a neighbour earn."""
    for seed in count():
        keys, spec, places = question(seed)
        try:
            copied = Student(redrawn(keys, seed), places).answers()
        except CannotGoOn:
            continue
        sheets = [{k: each(lambda _, x=x: x, v) for k, v in copied.items()} for x in (0, 1)]
        results = [nnwalk.check(spec, sheet) for sheet in (*sheets, copied)]
        yield [result.score / result.max_score for result in results]


def main(honest=6000, slips=6000, idle=1000):
    lost = [trial for trial, result in islice(honest_trials(), honest) if not result.ok]
    print(f"{len(lost)} of {honest} honest sheets lost a mark", *lost[:10])
    shares = [sum(column) / idle for column in zip(*islice(idle_trials(), idle), strict=True)]
    print("Zeros earn {:.1%}, ones {:.1%}, and a copied sheet {:.1%}".format(*shares))
    tallies = defaultdict(Counter)
    for partial in (False, True):
        for _, slip, _, named, cost in islice(slip_trials(partial), slips):
            for row in (slip, "all"):
                tallies[row].update(
                    {(partial, "trials"): 1, (partial, "caught"): named and cost == 1}
                )
    print("| Slip | Full sheets | Caught | Partial sheets | Caught |\n|---|---|---|---|---|")
    for slip, tally in sorted(tallies.items()):
        cells = (
            f"{tally[p, 'trials']} | {tally[p, 'caught'] / tally[p, 'trials']:.1%}"
            for p in (False, True)
        )
        print(f"| `{slip}` |", " | ".join(cells), "|")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
