"""Reading users' files within a limit, and writing files whole or not at all."""

import os
import shutil
from pathlib import Path
from typing import BinaryIO

from nnwalk.errors import InputError, Source

MEGABYTE = 2**20
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "cp1252", "cp1251"]


def read_stream(stream: BinaryIO, name: str, limit: int, source: Source) -> bytes:
    data = stream.read(limit + 1)
    if len(data) > limit:
        raise InputError(f"{name}: the file is over the limit of {limit / MEGABYTE:g} MB.", source)
    return data


def read_bytes(path: str | Path, limit: int, source: Source) -> bytes:
    try:
        with open(path, "rb") as stream:
            return read_stream(stream, str(path), limit, source)
    except OSError as error:
        raise InputError(f"{path}: cannot read it ({error.strerror}).", source) from None


def decode(data: bytes, name: str, source: Source) -> str:
    """The text of a typed file: UTF-8, UTF-16 or a Windows code page."""
    from charset_normalizer import from_bytes

    # Mathematics looks like noise to the library, so no reading is refused for its symbols,
    # and its ranking, which takes a lone − for three Windows letters, must not outvote UTF-8.
    readings = from_bytes(data, cp_isolation=_ENCODINGS, threshold=10.0, preemptive_behaviour=False)
    best = max(readings, key=lambda it: it.encoding == "utf_8" and b"\0" not in data, default=None)
    if best is None:
        raise InputError(f"{name}: this is not a text file. Save it as UTF-8 text.", source)
    return str(best)


def write_whole(path: str | Path, content: str | bytes) -> None:
    """Write a file through a temporary one, so that a failure leaves the old file as it was."""
    data = content.encode("utf-8", "backslashreplace") if isinstance(content, str) else content
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            Path(path).write_bytes(data)  # A device or a pipe must not be replaced.
            return
        target = Path(os.path.realpath(path))
        draft = target.with_name(f".nnwalk-{os.urandom(6).hex()}.part")
        try:
            draft.write_bytes(data)
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot write it ({error.strerror}).") from None
