"""Which numbers each student gets, and to how many places they are worked."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import count, islice
from statistics import median_high
from typing import Any, NamedTuple

import numpy as np

from nnwalk.classroom.homework.questions import Homework
from nnwalk.compute.long_walk import long_walk
from nnwalk.compute.network import Origin, Spec
from nnwalk.compute.numbers.primitives import Array
from nnwalk.compute.walk import Walk
from nnwalk.grading.hidden_slips import decimals_to_show
from nnwalk.grading.precision import (
    FEWEST_DECIMALS,
    Precision,
    asked_entries,
    default_decimals,
    with_decimals,
)
from nnwalk.problems.giveaways import without_giveaways
from nnwalk.problems.posed import Practice
from nnwalk.problems.variants import (
    drawn_together,
    first_walks_like,
    numbers_of,
    variants_like,
    walks_like,
)
from nnwalk.spec import load
from nnwalk.spec.architecture import spec_of

# How many variants stand for a whole class when its places are chosen.
SAMPLE_VARIANTS = 9
PRACTICE_SEED_LENGTH = 24
# The fields of a spec that a variant may change.
_DRAWN = (
    "parameters",
    "inputs",
    "targets",
    "given",
    "values",
    "memory",
    "data",
    "origin",
    "architecture",
)


@lru_cache(maxsize=1)
def _sample(spec: Spec) -> list[Walk]:
    """Variants that owe nothing to the seed or the roster."""
    return list(islice(walks_like(spec, "decimals"), SAMPLE_VARIANTS))


def draw_decimals(spec: Spec) -> int:
    """The places at which a class's variants are screened. The marking may want more."""
    if spec.marking.min_decimals is not None:
        return spec.marking.min_decimals
    return median_high(decimals_to_show(walk.spec) for walk in _sample(spec))


def as_set(spec: Spec, same: bool) -> Spec:
    """The spec, asking nothing that a student's question would print."""
    return without_giveaways(spec, None if same else next(variants_like(spec, "decimals")))


def decimals_needed(drawn: Walk, asking: Spec, fewest: int) -> int:
    """The places that a variant needs under another spec's `ask`, or `fewest` if that is more."""
    walk, marking = drawn, asking.marking._replace(min_decimals=None)
    if marking.steps > 1 or marking.ask != drawn.spec.marking.ask:
        walk = long_walk(replace(drawn.spec, marking=marking))
    # Most variants need no more than their class has already, and one pass shows that.
    if fewest >= FEWEST_DECIMALS and not any(
        Precision(walk, asked_entries(walk)).too_coarse(fewest)
    ):
        return fewest
    return max(fewest, default_decimals(replace(drawn.spec, marking=marking)))


def class_decimals(spec: Spec, asking: Spec, variants: Iterable[Walk] = ()) -> int:
    """Enough places for these variants, and for most that come later."""
    decimals = 0
    for variant in (*_sample(spec), *variants):
        decimals = decimals_needed(variant, asking, decimals)
    return decimals


@lru_cache(maxsize=2)
def _read(text: str, origin: Origin) -> Spec:
    """One Spec for each text, since what is learnt about its variants is kept with it."""
    return load.from_text(text, origin, {})


def _key(*seed: object) -> str:
    """Through a hash, so that working out one student's stream tells nothing of another's."""
    return hashlib.sha256(json.dumps(seed).encode()).hexdigest()


def _question_tag(place: int) -> tuple[int, ...]:
    """The first question has none, and so gets the numbers that it would get alone."""
    return (place + 1,) if place else ()


class Drawn(NamedTuple):
    """A variant, in a form that can pass between processes."""

    # The fields in which it differs from the template.
    fields: dict[str, Any]
    numbers: tuple[object, ...]
    # None where the spec sets `min_decimals`.
    decimals_needed: int | None = None

    def applied_to(self, template: Spec | Practice) -> Spec | Practice:
        """The class has been told its places, so a late student who needs more has their own."""
        own = replace(template, **self.fields)
        if isinstance(own, Practice):
            return own
        decimals = max(own.marking.min_decimals or 0, self.decimals_needed or 0)
        return with_decimals(spec_of(own.architecture, own) if own.architecture else own, decimals)


class PracticeDeck(NamedTuple):
    """Every student's stream of seeds for a practice problem."""

    seed: str
    # Of the question in its homework, from 0.
    place: int
    practice: Practice

    def stream(self, id: str) -> Iterator[Drawn]:
        for attempt in count():
            seed = _key(self.seed, id, self.place, attempt)[:PRACTICE_SEED_LENGTH]
            key = replace(self.practice, seed=seed).problem().key()
            yield Drawn({"seed": seed}, answers_of(key))

    def firsts(self, ids: Sequence[str]) -> Iterator[Drawn]:
        return (next(self.stream(id)) for id in ids)

    def together(self) -> int:
        return 1


def answers_of(key: Mapping[str, Array | str]) -> tuple[Any, ...]:
    """Every entry of an answer key, in one flat tuple of floats and words."""
    entries = (x for value in key.values() for x in np.ravel(value).tolist())
    return tuple(x if isinstance(x, str) else float(x) for x in entries)


def identity(source: Spec | Practice) -> tuple[object, ...]:
    """What tells two variants apart: a spec's numbers, or a practice problem's answers."""
    return numbers_of(source) if isinstance(source, Spec) else answers_of(source.problem().key())


class Deck(NamedTuple):
    """Every student's stream of variants, which the seed and their id fix."""

    seed: str
    place: int
    # As YAML: the spec that variants are screened against, and the spec as the class has it.
    screened: str
    asking: str
    origin: Origin
    # The places that the class has so far, or None where the instructor has set them.
    fewest_decimals: int | None

    def _seed_of(self, id: str) -> str:
        return _key(self.seed, id, *_question_tag(self.place))

    def _drawn(self, walk: Walk) -> Drawn:
        fields, decimals = {name: getattr(walk.spec, name) for name in _DRAWN}, None
        if self.fewest_decimals is not None:
            decimals = decimals_needed(walk, _read(self.asking, Origin()), self.fewest_decimals)
        return Drawn(fields, numbers_of(walk.spec), decimals)

    def stream(self, id: str) -> Iterator[Drawn]:
        return map(self._drawn, walks_like(_read(self.screened, self.origin), self._seed_of(id)))

    def firsts(self, ids: Sequence[str]) -> Iterator[Drawn]:
        keys = [self._seed_of(id) for id in ids]
        return map(self._drawn, first_walks_like(_read(self.screened, self.origin), keys))

    def together(self) -> int:
        """How many ids `firsts` should be given at once."""
        return drawn_together(_read(self.screened, self.origin))


def nameless_variants(spec: Spec, seed: str | None, count: int, place: int = 0) -> list[Spec]:
    """For a platform that deals them out itself. `place` is the question's, in a homework."""
    screened, asking = with_decimals(spec, draw_decimals(spec)), as_set(spec, same=False)
    walks = list(islice(walks_like(screened, "bank", seed or "", *_question_tag(place)), count))
    if spec.marking.min_decimals is None:
        asking = with_decimals(asking, class_decimals(spec, asking, walks))
    return [replace(walk.spec, marking=asking.marking) for walk in walks]


def nameless_homeworks(homework: Homework, seed: str | None, count: int) -> list[Homework]:
    columns: list[Sequence[Spec | Practice]] = []
    for place, question in enumerate(homework.questions):
        source = question.source
        if question.same:
            columns.append([source] * count)
        elif isinstance(source, Practice):
            deck = PracticeDeck(seed or "", place, source)
            columns.append([each.applied_to(source) for each in islice(deck.stream(""), count)])
        else:
            with homework.naming_faults(place):
                columns.append(nameless_variants(source, seed, count, place))
    return [homework.with_sources(row) for row in zip(*columns, strict=True)]
