"""Float steps, recorded once as a flat list of NumPy calls, to be played thousands of times.

A `Slot` goes through the steps' own rules like any other kind of value. Every call that it meets
is noted with its operands and a fixed array for its result, so playing the tape allocates nothing
and spends no time on names, views or dispatch.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from nnwalk.compute.formulas import Values
from nnwalk.compute.primitives import Array
from nnwalk.compute.steps import Step
from nnwalk.compute.walk import ROUNDING_NOISE, settle, size_of_terms

# A z is worth settling only when an entry is next to 0. This is how far its terms may grow during
# a run, and still have every such entry noticed.
HEADROOM = 1e5
# Up to this size, NumPy's maximum is faster beside an array of zeros than beside one 0.
SMALL = 20_000


class Tape:
    """Recording works the steps once. Each play then renews the same arrays in `values`."""

    def __init__(self, steps: Iterable[Step], values: Values) -> None:
        self.calls: list[Callable[[], Any]] = []
        with np.errstate(all="ignore"):
            for step in steps:
                slots = {name: Slot(values[name], self) for name in step.rule.reads}
                values[step.name] = step.rule(slots).array
                if step.kind == "mix":
                    self.calls.append(_settler(step, values))
                    self.calls[-1]()

    @np.errstate(all="ignore")
    def play(self) -> None:
        for call in self.calls:
            call()

    def store(self, old: Array, new: Array, mask: Array | None) -> None:
        """From the next play on, end by writing `new` over `old`, or over its masked entries."""
        if mask is None:
            self.note(old, old.__setitem__, ..., new)
        else:
            self.note(old, np.putmask, old, mask, new)

    def note(self, result: Array, function: Callable[..., Any], *operands: Any) -> Slot:
        self.calls.append(partial(function, *operands))
        return Slot(result, self)


def _settler(step: Step, values: Values) -> Callable[[], None]:
    z = values[step.name]
    sizes = np.empty_like(z)
    near = ROUNDING_NOISE * HEADROOM * max(1.0, float(size_of_terms(step, values).max()))

    def settle_if_near_zero() -> None:
        if not sizes.item(np.abs(z, sizes).argmin()) > near:
            z[...] = settle(step, values, z)

    return settle_if_near_zero


def _bare(operand: Any) -> Any:
    if isinstance(operand, list):
        return [_bare(each) for each in operand]
    return operand.array if isinstance(operand, Slot) else operand


def _quickest(operand: Any, ufunc: np.ufunc, result: Array) -> Array:
    """The form in which NumPy takes an entry-by-entry operand fastest."""
    if not isinstance(operand, np.ndarray):
        return np.full(
            result.shape if ufunc is np.maximum and result.size <= SMALL else (), float(operand)
        )
    return operand.reshape(()) if operand.size == 1 else operand


class Slot(NDArrayOperatorsMixin):
    """An array on a tape. It is no ndarray, so what cannot be recorded fails at once."""

    def __init__(self, array: Array, tape: Tape) -> None:
        self.array, self.tape = array, tape
        self.shape, self.dtype = array.shape, array.dtype
        self.is_fresh_product = False

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Slot:
        operands = _bare(list(inputs))
        result = np.ascontiguousarray(getattr(ufunc, method)(*operands, **options))
        if ufunc is np.matmul:
            product = self.tape.note(result, operands[0].dot, operands[1], result)
            product.is_fresh_product = True
            return product
        if method == "reduce":
            reduce = partial(ufunc.reduce, out=result, **options)
            return self.tape.note(result, reduce, *operands)
        if self.is_fresh_product and self.shape == result.shape and ufunc is np.add:
            # Wa + b is added up in Wa's own array, which spares the processor's cache.
            self.array[...], result = result, self.array
            del self.array
        operands = [_quickest(operand, ufunc, result) for operand in operands]
        if ufunc is np.maximum:
            return self.tape.note(result, partial(ufunc, out=result), *operands)
        return self.tape.note(result, ufunc, *operands, result)

    def __array_function__(self, function: Any, _: Any, inputs: Any, options: Any) -> Slot:
        work = partial(function, *_bare(list(inputs)), **options)
        result = np.ascontiguousarray(work())
        return self.tape.note(result, lambda: np.copyto(result, work()))

    @property
    def mT(self) -> Slot:
        return Slot(self.array.mT, self.tape)

    def reshape(self, *shape: int) -> Slot:
        assert self.array.flags.c_contiguous, "a copy would not follow the tape"
        return Slot(self.array.reshape(shape), self.tape)

    def astype(self, kind: type) -> Slot:
        result = self.array.astype(kind)
        return self.tape.note(result, result.__setitem__, ..., self.array)

    def max(self, **options: Any) -> Slot:
        return self.__array_ufunc__(np.maximum, "reduce", self, **options)
