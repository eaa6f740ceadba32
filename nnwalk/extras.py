"""Optional packages, imported on use."""

from importlib import import_module
from types import ModuleType

from nnwalk.errors import InputError


def needs(module: str, extra: str) -> ModuleType:
    """The module, or an error that says how to install the extra that brings it."""
    try:
        return import_module(module)
    except ImportError:
        raise InputError(
            f"this needs {module.partition('.')[0]}. "
            f"Run pip install '.[{extra}]' in nnwalk's folder."
        ) from None
