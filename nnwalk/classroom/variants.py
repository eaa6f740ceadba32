"""Which numbers each student gets."""

from __future__ import annotations

import hashlib
import json
from dataclasses import replace
from itertools import islice
from statistics import median_high

from nnwalk.compute.network import Spec
from nnwalk.grading.precision import default_decimals
from nnwalk.problems.variants import variants_like
from nnwalk.spec.write import spec_text

TRIAL_VARIANTS = 9


def with_decimals(spec: Spec, decimals: int | None) -> Spec:
    return replace(spec, marking=spec.marking._replace(min_decimals=decimals))


def for_a_class(spec: Spec, same: bool) -> Spec:
    """With one `min_decimals`, which owes nothing to the roster and so suits late students too."""
    if spec.marking.min_decimals is not None:
        return spec
    if same:
        return with_decimals(spec, default_decimals(spec))
    trial = islice(variants_like(spec, "decimals"), TRIAL_VARIANTS)
    return with_decimals(spec, median_high(map(default_decimals, trial)))


def draw(template: Spec, seed: str, id: str, taken: set[str]) -> tuple[str, bool]:
    """A student's spec as YAML, which joins `taken`, and whether it was their first draw.

    The seed and the id fix a stream of variants, and the student has the first that is free.
    """
    # Through a hash, so that working out one student's stream tells nothing of another's.
    key = hashlib.sha256(json.dumps([seed, id]).encode()).hexdigest()
    texts = enumerate(map(spec_text, variants_like(template, key)))
    place, text = next((place, text) for place, text in texts if text not in taken)
    taken.add(text)
    return text, place == 0


def nameless_variants(spec: Spec, seed: str | None, count: int) -> list[Spec]:
    """For a platform that deals them out itself."""
    return list(islice(variants_like(for_a_class(spec, same=False), "bank", seed or ""), count))
