"""Work a small neural network by hand, set practice problems, and mark the working."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from nnwalk.errors import InputError

if TYPE_CHECKING:
    from nnwalk.api.gradcheck import gradcheck
    from nnwalk.api.shapes import shapes
    from nnwalk.api.specs import bundled, load, save
    from nnwalk.api.walks import backward, forward, step
    from nnwalk.compute.network import Spec

__version__ = "0.1.0"

# Each name is imported on first use, so that `nnwalk --help` needs no NumPy.
_HOMES = {
    "Spec": "compute.network",
    "backward": "api.walks",
    "bundled": "api.specs",
    "forward": "api.walks",
    "gradcheck": "api.gradcheck",
    "load": "api.specs",
    "save": "api.specs",
    "shapes": "api.shapes",
    "step": "api.walks",
}
__all__ = [
    "InputError",
    "Spec",
    "backward",
    "bundled",
    "forward",
    "gradcheck",
    "load",
    "save",
    "shapes",
    "step",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'nnwalk' has no attribute '{name}'")
    return getattr(import_module(f"nnwalk.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
