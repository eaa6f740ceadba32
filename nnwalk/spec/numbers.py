"""Numbers, vectors and matrices, read from their text as a person means them."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from nnwalk.compute.numbers.primitives import Array
from nnwalk.compute.walk import PENCIL_PARAMETERS
from nnwalk.errors import Unreadable
from nnwalk.spec.arithmetic import float_of, fraction_of

MOST_NUMBERS_IN_A_LIST = 2 * 10**6
MOST_AXES = 4
# An array with more entries is never worked in pencil, so it is read straight into floats.
MOST_FRACTIONS = 8_000

Fit = Callable[[Array], Array]

_JSON_LIKE = re.compile(r"[-+0-9.eE\[\], \n]+")
# It leaves each number as its text, so that no digit is lost.
_read_json = json.JSONDecoder(parse_float=str, parse_int=str).decode
# A comma between two digits may be a decimal comma, or may mark thousands.
TIGHT_COMMA = re.compile(r",(?<=\d,)\d")


class Reading(NamedTuple):
    # Each entry's text, as `fraction_of` takes it, or one of BLANKS.
    entries: Array
    # Whether it was typed as arithmetic, so that a page may show what that came to.
    is_worked: bool = False


def _as_json(text: str) -> Array | None:
    """A number, list or matrix as nnwalk or a textbook writes one, which has only one reading."""
    text = text.replace("(", "[").replace(")", "]").replace("−", "-")
    if not _JSON_LIKE.fullmatch(text) or TIGHT_COMMA.search(text):
        return None
    try:
        entries = np.array(_read_json(text), dtype=object)
    except (ValueError, RecursionError):
        return None
    return entries if entries.ndim < 3 and set(map(type, entries.flat)) == {str} else None


def read_typed(text: str, fit: Fit, true: Array | None = None) -> Reading:
    """`fit` gives the entries the wanted shape, or raises Unreadable.

    An answer comes with its `true` values, in that shape. They settle only whether 1,800 is
    1800 or 1.8, which the text cannot say.
    """
    if text.count(",") > MOST_NUMBERS_IN_A_LIST:
        raise Unreadable(f"there are more than {MOST_NUMBERS_IN_A_LIST:,} numbers.")
    if (entries := _as_json(text)) is not None:
        return Reading(fit(entries))

    from nnwalk.spec.readings import likeliest

    return likeliest(text, fit, true)


def read_entries(text: str, fit: Fit) -> Array:
    return read_typed(text, fit).entries


def numbers_of(entries: Array, are_parameters: bool = False) -> Array:
    if entries.size > (PENCIL_PARAMETERS if are_parameters else MOST_FRACTIONS):
        return np.fromiter(map(float_of, entries.flat), float).reshape(entries.shape)
    return np.fromiter(map(fraction_of, entries.flat), object).reshape(entries.shape)


def describe(shape: tuple[int, ...]) -> str:
    if len(shape) > 1:
        return "×".join(map(str, shape))
    return f"{shape[0]} numbers" if shape and shape[0] != 1 else "one number"


def as_scalar(entries: Array) -> Array:
    if entries.size != 1:
        raise Unreadable(f"it should be one number, but is {describe(entries.shape)}.")
    return entries.reshape(())


def as_vector(entries: Array) -> Array:
    if entries.size != max(entries.shape, default=1):
        raise Unreadable(
            f"it should be a list such as [1, 2, 3], but is {describe(entries.shape)}."
        )
    return entries.reshape(-1)


def as_rows(entries: Array) -> Array:
    """A matrix, or a flat list, which the caller turns the way that it needs."""
    if entries.ndim == 3 and entries.shape[2] == 1:
        return entries[..., 0]  # Semicolons within each row, as with decimal commas.
    if entries.ndim > 2:
        raise Unreadable(f"it should be a list of rows, but is {describe(entries.shape)}.")
    return np.atleast_1d(entries)


def as_shape(shape: tuple[int, ...]) -> Callable[[Array], Array]:
    """Fit a known shape. Rows, columns and flat lists are alike where only one reading exists."""

    def fit(entries: Array) -> Array:
        if entries.shape == shape:
            return entries
        if [n for n in entries.shape if n != 1] != [n for n in shape if n != 1]:
            raise Unreadable(f"it should be {describe(shape)}, but is {describe(entries.shape)}.")
        return entries.reshape(shape)

    return fit


def read_array(text: str, fit: Fit) -> Array:
    return numbers_of(read_entries(text, fit))


def read_number(text: str) -> Fraction:
    """One number, with no arithmetic and no words. In a table, 2024-01-05 is not 2018."""
    if (entries := _as_json(text)) is not None:
        return fraction_of(as_scalar(entries).item())

    from nnwalk.spec.readings import plain_number

    return plain_number(text)
