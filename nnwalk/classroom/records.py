"""Making and locking our folders, and the JSON record that says what each one holds."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

from nnwalk import __version__, files
from nnwalk.errors import InputError, clipped

FORMAT = 1
LOCK = ".nnwalk-lock"
LARGEST_RECORD = 64 * files.MEGABYTE
T = TypeVar("T")


def record_text(fields: dict[str, Any], format: int = FORMAT, indent: int | None = 1) -> str:
    record = {"format": format, "nnwalk": __version__, **fields}
    return json.dumps(record, ensure_ascii=False, indent=indent) + "\n"


def read_record(
    path: Path,
    build: Callable[[dict[str, Any]], T],
    limit: int = LARGEST_RECORD,
    newest: int = FORMAT,
) -> T:
    """`build` makes something of the record, and any error that it raises means damage."""
    data = files.read_bytes(path, limit, "usage")
    files.note_input(path.parent)
    try:
        record = json.loads(data)
        if (found := record["format"]) in range(1, newest + 1):
            return build(record)
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError):
        raise InputError(
            f"{path}: it is damaged, or nnwalk did not write it. Restore it, or use another folder."
        ) from None
    raise InputError(
        f"{path}: it has format {clipped(str(found))}, and nnwalk {__version__} reads up to "
        f"format {newest}. Use the nnwalk that wrote it ({clipped(str(record.get('nnwalk')))})."
    )


def first_unused(numbered: Callable[[int], Path]) -> Path:
    return next(path for path in map(numbered, count(1)) if not os.path.lexists(path))


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot make this folder ({error.strerror}).") from None


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """One run at a time in a folder. The system lifts the lock of a run that is killed."""
    from filelock import FileLock, Timeout

    files.refuse_in_handouts(folder)
    new_folders = [path for path in (folder, *folder.parents) if not os.path.lexists(path)]
    make_folder(folder)
    lock = FileLock(folder / LOCK)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(
            f"{folder}: another nnwalk is writing this folder. Run this again when it has finished."
        ) from None
    except OSError as error:
        raise InputError(f"{folder}: cannot write in this folder ({error.strerror}).") from None
    try:
        yield
    finally:
        # Remove it before the release. A run that locks it next then sees that it is gone.
        with suppress(OSError):
            os.remove(folder / LOCK)
        lock.release()
        # A refusal leaves nothing behind.
        with suppress(OSError):
            for path in new_folders:
                path.rmdir()


def is_within(path: Path, folder: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))
