"""Whether a question would show up the common slips, so that it is worth setting."""

from __future__ import annotations

import numpy as np

from nnwalk.compute.network import Spec
from nnwalk.compute.primitives import as_floats
from nnwalk.compute.walk import Walk, walk
from nnwalk.grading.precision import FEWEST_DECIMALS, asked_entries, steps_to
from nnwalk.grading.slips import ways_to_slip

# These two change a number by very little, or in any question at all.
_UNCOMMON = ("updated_weights", "decimal_point")
# In units of the last place: well clear of what rounding does.
VISIBLE_UNITS = 5


def hidden_slips(spec: Spec, done: Walk | None = None) -> list[str]:
    """The common slips that can be made on the way to the asked answers, yet change no number."""
    done = done or walk(spec)
    values = {name: as_floats(array) for name, array in done.values.items()}
    visible = VISIBLE_UNITS * 10.0 ** -max(spec.marking.min_decimals or 0, FEWEST_DECIMALS)
    shows: dict[str, bool] = {}
    with np.errstate(all="ignore"):
        for step in steps_to(done, asked_entries(done)):
            for name, way in ways_to_slip(step, done):
                if name not in _UNCOMMON and not shows.get(name):
                    change = np.abs(way.routes[0](values) - values[step.name])
                    shows[name] = bool((change >= visible).any())
    return [name for name, is_shown in shows.items() if not is_shown]
