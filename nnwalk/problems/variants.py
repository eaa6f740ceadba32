"""Variants of a spec: new numbers, workable by hand, and each as hard as the next."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from itertools import islice

import numpy as np

from nnwalk.compute.layers import output_of
from nnwalk.compute.network import Spec
from nnwalk.compute.seeded_random import Stream
from nnwalk.compute.walk import Walk, run, starting_values, steps_for, work_through
from nnwalk.errors import InputError
from nnwalk.explain.figures import MOST_ENTRIES
from nnwalk.grading.hidden_slips import hidden_slips, rounded_away
from nnwalk.problems import givens
from nnwalk.problems.conditions import LOWERS_THE_LOSS, STAYS_SMALL, lack_in_later_updates
from nnwalk.problems.recipe import Recipe
from nnwalk.problems.redraws import Redraws
from nnwalk.problems.screening import Screening
from nnwalk.spec.access import lacking

# The most that a student can be asked to work by hand.
HAND_LIMITS = {
    "layers": 10,
    "neurons in a layer": MOST_ENTRIES,
    "parameters": 300,
    "samples": 24,
    # For typed equations: the numbers that they start from, and the work of a forward pass.
    "numbers": 600,
    "operations": 5_000,
}
# Draws that learn what a template's variants can do, and how many sound ones are enough.
TRIAL_DRAWS = 500
TRIAL_VARIANTS = 20
# The search for one variant gives up after so many, once enough of them have been sound.
MOST_DRAWS, ENOUGH_SOUND = 5_000, 100
# Where sound draws are rare, it goes on, since one student's bad luck would stop a whole class.
MOST_DRAWS_IF_RARE = 50_000
# How many times the grids of typed equations are made finer, in search of a variant.
MOST_REFINEMENTS = 2
_ADVICE = {
    LOWERS_THE_LOSS: "Try a smaller learning rate.",
    STAYS_SMALL: "Try a smaller learning rate, or fewer `steps`.",
    "is new": "Give it more numbers, or more digits.",
}
_two_figures = np.frompyfunc(lambda x: Fraction(f"{float(x):.2g}"), 1, 1)


def _past_a_limit(sizes: Mapping[str, int]) -> str | None:
    for noun, size in sizes.items():
        if size > (limit := HAND_LIMITS[noun]):
            return f"it has {size:,} {noun}, and the limit for work by hand is {limit:,}."
    return None


def too_big(widths: Sequence[int], parameters: int, samples: int = 1) -> str | None:
    """Why a dense network of this size cannot be worked by hand, if it cannot."""
    layers = {"layers": len(widths) - 1, "neurons in a layer": max(widths)}
    return _past_a_limit(layers | {"parameters": parameters, "samples": samples})


def _check_size(spec: Spec) -> None:
    if spec.equations:
        problem = _past_a_limit({"numbers": len(numbers_of(spec)), "operations": spec.cost})
    else:
        problem = too_big(spec.widths, spec.parameter_count, spec.sample_count)
    if problem:
        raise lacking(spec, f"{problem} Start from a smaller spec.")


def _check_layers(spec: Spec) -> None:
    if spec.inputs is None and not spec.given:
        raise lacking(spec, "a variant needs an input. Add `input: [...]`.")
    for layer in range(1, spec.depth + 1):
        z, a, slope = f"z{layer}", output_of(layer, spec.depth), f"slope{layer}"
        if slope in spec.given or (z in spec.given and a in spec.given):
            extra = slope if slope in spec.given else a
            raise lacking(spec, f"`given` has {extra}, which follows from {z}. Give {z} alone.")


def numbers_of(spec: Spec) -> tuple[object, ...]:
    """All that a variant may change, which tells it from any other."""
    arrays = (*spec.parameters.values(), *spec.given.values(), spec.inputs, spec.targets)
    arrays += tuple(spec.values.values())
    return tuple(float(x) for array in arrays if array is not None for x in array.flat)


def _blurred(walk: Walk) -> set[str]:
    """The answers that rounding to the spec's `min_decimals` could turn into nothing."""
    decimals = walk.spec.marking.min_decimals
    return set() if decimals is None else rounded_away(walk, decimals)


class Variants:
    """The variants of one template.

    `worked` names the givens that follow from its other numbers. Each variant has its own.
    """

    def __init__(self, source: Screening | Redraws, worked: Sequence[str] = ()) -> None:
        self.source, self.worked = source, worked
        self.template = self._completed(source.template)
        self.blurred_anyway = _blurred(self.template)
        self.always_hidden = self._fewest_hidden()

    def _fewest_hidden(self) -> set[str]:
        """Some slips cannot show in a given shape, such as a transposed W of one number.

        A trial, which is the same for every seed, finds the fewest that a variant must hide.
        """
        lacks: Counter[str] = Counter()
        hidden = []
        for attempt in islice(self.source.attempts("trial"), TRIAL_DRAWS):
            if isinstance(walk := self.screened(attempt), str):
                lacks[walk] += 1
                continue
            hidden.append(hidden_slips(walk) | (_blurred(walk) - self.blurred_anyway))
            if not hidden[-1] or len(hidden) == TRIAL_VARIANTS:
                break
        if not hidden:
            raise self.none_found(lacks)
        return min(hidden, key=len)

    def _completed(self, walk: Walk) -> Walk:
        if not self.worked:
            return walk
        spec = givens.with_worked(walk.spec, self.worked)
        start = starting_values(spec, pencil=False)
        return Walk(spec, steps := steps_for(spec, start), run(steps, start))

    def screened(self, attempt: Walk | str) -> Walk | str:
        """Its whole walk if it can be worked by hand, and otherwise what it lacks."""
        if isinstance(attempt, str):
            return attempt
        return lack_in_later_updates(walk := self._completed(attempt)) or walk

    def shows_enough(self, walk: Walk) -> bool:
        # Rounding is tried last, since it alone needs intervals.
        return (
            hidden_slips(walk) <= self.always_hidden
            and _blurred(walk) <= self.always_hidden | self.blurred_anyway
        )

    def none_found(self, lacks: Counter[str]) -> InputError:
        # The last tests say the most, since a draw that reaches them has passed all the others.
        lack = next((each for each in reversed(_ADVICE) if each in lacks), None)
        lack = lack or lacks.most_common(1)[0][0]
        advice = _ADVICE.get(lack, "Start from smaller numbers or a smaller network.")
        return lacking(self.template.spec, f"found no variant that {lack}. {advice}")

    def walks(self, *seed: str | int) -> Iterator[Walk]:
        return filter(None, map(_Search(self).consider, self.source.attempts("variant", *seed)))


class _Search:
    """One seed's way through its attempts."""

    def __init__(self, variants: Variants) -> None:
        self.variants, self.seen = variants, {numbers_of(variants.template.spec)}
        # What each attempt since the last variant has lacked, and how many of those were sound.
        self.lacks: list[str] = []
        self.sound = 0

    def consider(self, attempt: Walk | str) -> Walk | None:
        """The variant, if this is one. Raises InputError when it is time to give up."""
        if len(self.lacks) == MOST_DRAWS_IF_RARE:
            raise self.variants.none_found(Counter(self.lacks))
        if isinstance(walk := self.variants.screened(attempt), str):
            self.lacks.append(walk)
            return None
        if self.sound > ENOUGH_SOUND and len(self.lacks) > MOST_DRAWS:
            raise self.variants.none_found(Counter(self.lacks))
        is_new = (numbers := numbers_of(walk.spec)) not in self.seen
        self.seen.add(numbers)
        if is_new and self.variants.shows_enough(walk):
            self.lacks, self.sound = [], 0
            return walk
        self.lacks.append("shows every common slip" if is_new else "is new")
        self.sound += 1
        return None


@lru_cache(maxsize=32)
def _variants_of(spec: Spec) -> Variants:
    _check_size(spec)
    if not spec.equations:
        _check_layers(spec)
    worked = givens.determined(spec)
    # An optimizer's saved state is kept, to two figures.
    memory = {name: _two_figures(array) for name, array in spec.memory.items()}
    template = replace(givens.without(spec, worked), memory=memory)
    if not spec.equations:
        return Variants(Screening(Recipe(template)), worked)
    for refinements in range(MOST_REFINEMENTS):
        with suppress(InputError):
            return Variants(Redraws(template, refinements), worked)
    return Variants(Redraws(template, MOST_REFINEMENTS), worked)


def walks_like(spec: Spec, *seed: str | int) -> Iterator[Walk]:
    """The walk by which each of `variants_like` was judged: its first update, in floats."""
    if spec.architecture:
        from nnwalk.problems.resizing import resized

        return map(work_through, resized(spec, *seed))
    return _variants_of(spec).walks(*seed)


def _screening_of(spec: Spec) -> Screening | None:
    """Only a dense network has one, and so only its draws are made side by side."""
    source = None if spec.architecture else _variants_of(spec).source
    return source if isinstance(source, Screening) else None


def first_walks_like(spec: Spec, seeds: Sequence[str]) -> Iterator[Walk]:
    """The first of `walks_like` for each seed, sooner than they would come one by one."""
    if not (screening := _screening_of(spec)):
        return (next(walks_like(spec, seed)) for seed in seeds)
    variants, streams = _variants_of(spec), [Stream("variant", seed) for seed in seeds]
    searches, found = {stream: _Search(variants) for stream in streams}, {}
    while searches:
        for stream, attempt in screening.next_attempts(searches):
            if walk := searches[stream].consider(attempt):
                found[stream] = walk
                del searches[stream]
    return (found[stream] for stream in streams)


def drawn_together(spec: Spec) -> int:
    """How many seeds `first_walks_like` should be given at once."""
    screening = _screening_of(spec)
    return screening.lookahead.most_streams if screening else 1


def variants_like(spec: Spec, *seed: str | int) -> Iterator[Spec]:
    """Specs of the template's shape and style with new numbers, none of them twice.

    The same seed gives the same stream. Pass the same Spec object each time, since what is
    learnt about a template is kept. Raises InputError if there are none, or none left.
    """
    return (walk.spec for walk in walks_like(spec, *seed))
