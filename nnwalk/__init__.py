"""Work a small neural network by hand, set practice problems, and mark the working."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from nnwalk.errors import InputError

if TYPE_CHECKING:
    from nnwalk.api.blame import blame
    from nnwalk.api.check import check, sheet
    from nnwalk.api.classroom import assign, grade
    from nnwalk.api.collapse import collapse
    from nnwalk.api.folds import folds
    from nnwalk.api.generate import generate
    from nnwalk.api.gradcheck import gradcheck
    from nnwalk.api.plot import plot
    from nnwalk.api.practice import practice
    from nnwalk.api.schema import schema
    from nnwalk.api.shapes import shapes
    from nnwalk.api.specs import bundled, load, save
    from nnwalk.api.sweep import sweep
    from nnwalk.api.train import train
    from nnwalk.api.walks import backward, forward, step
    from nnwalk.api.why import why
    from nnwalk.compute.network import Spec

__version__ = "0.1.0"

# Each name is imported on first use, so that `nnwalk --help` needs no NumPy.
_HOMES = {
    "Spec": "compute.network",
    "assign": "api.classroom",
    "backward": "api.walks",
    "blame": "api.blame",
    "bundled": "api.specs",
    "check": "api.check",
    "collapse": "api.collapse",
    "folds": "api.folds",
    "forward": "api.walks",
    "generate": "api.generate",
    "gradcheck": "api.gradcheck",
    "grade": "api.classroom",
    "load": "api.specs",
    "plot": "api.plot",
    "practice": "api.practice",
    "save": "api.specs",
    "schema": "api.schema",
    "shapes": "api.shapes",
    "sheet": "api.check",
    "step": "api.walks",
    "sweep": "api.sweep",
    "train": "api.train",
    "why": "api.why",
}
__all__ = [
    "InputError",
    "Spec",
    "assign",
    "backward",
    "blame",
    "bundled",
    "check",
    "collapse",
    "folds",
    "forward",
    "generate",
    "gradcheck",
    "grade",
    "load",
    "plot",
    "practice",
    "save",
    "schema",
    "shapes",
    "sheet",
    "step",
    "sweep",
    "train",
    "why",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'nnwalk' has no attribute '{name}'")
    return getattr(import_module(f"nnwalk.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
