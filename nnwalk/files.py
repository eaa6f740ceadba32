"""Reading users' files within a limit, and writing files whole, never over one that was read."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from nnwalk.errors import InputError, Source, Unreadable, clipped

if TYPE_CHECKING:
    from zipfile import ZipFile

MEGABYTE = 2**20
# What marks the folder that `assign` writes.
ASSIGNMENT_RECORD = "assignment.json"
# Specs, sheets, rosters and data. No page is of these kinds, so one in its place is a slip.
_USERS_WORK = (".yaml", ".yml", ".csv", ".xlsx", ".docx")
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
# A few signs such as × are too little to tell code pages by, so typed files have a short list.
_TYPED_IN = {"sheet": (*_UNICODE, "cp1252"), "spec": (*_UNICODE, "cp1252", "cp1251")}

# A device and an inode, which every link to a file or folder shares.
Identity = tuple[int, int]
# What the running command has read, and as what. None marks a file that may be replaced, although
# the command has read its folder.
_inputs: ContextVar[dict[Identity, Source | None]] = ContextVar("inputs")


def _identity(file: str | Path | int) -> Identity | None:
    try:
        status = os.stat(file)
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino


def is_same(one: str | Path, other: str | Path) -> bool:
    """Whether two names lead to one file, which need not exist yet."""
    return (_identity(one) or os.path.realpath(one)) == (
        _identity(other) or os.path.realpath(other)
    )


@contextmanager
def guarding_inputs() -> Iterator[None]:
    """The span of one command. What is read in it cannot be the target of `write_output`."""
    token = _inputs.set(dict(_inputs.get({})))
    try:
        yield
    finally:
        _inputs.reset(token)


def note_input(file: str | Path | int, source: Source | None = "usage") -> None:
    """Guard a file, or all that a folder holds. The readers below do this themselves."""
    if identity := _identity(file):
        _inputs.get({})[identity] = source


def allow_replacing(path: str | Path) -> None:
    note_input(path, None)


def is_input(path: str | Path) -> bool:
    return _identity(path) in _inputs.get({})


def refuse_in_handouts(path: str | Path) -> None:
    real = Path(os.path.realpath(path))
    for place in (real, *real.parents):
        if place.name == "handouts" and os.path.isfile(place.with_name(ASSIGNMENT_RECORD)):
            raise InputError(f"{path}: it could give answers away in handouts/. Put it elsewhere.")


def has_content(path: str | Path) -> bool:
    return os.path.isfile(path) and os.path.getsize(path) > 0


def check_output(path: str | Path, *, is_pdf: bool = False, is_spec: bool = False) -> None:
    """Refuse an output's name if it is that of an input or a user's work, or wrongly says PDF.

    The one input that may be replaced is the spec, and only by a spec.
    """
    refuse_in_handouts(path)
    real, inputs = Path(os.path.realpath(path)), _inputs.get({})
    if not is_pdf and any(str(name).lower().endswith(".pdf") for name in (path, real)):
        raise InputError(f"{path}: this result is no PDF, so its name cannot end in .pdf.")
    if not os.path.isfile(real):
        return
    for place in (real, *real.parents):
        if (identity := _identity(place)) not in inputs:
            continue
        if inputs[identity] is None or (is_spec and inputs[identity] == "spec"):
            return
        what = "this file" if place == real else f"the folder {place.name}, which holds this file"
        raise InputError(
            f"{path}: the command reads {what}, and will not write over it. Choose another name."
        )
    if real.suffix.lower() in _USERS_WORK and has_content(real) and not is_spec:
        raise InputError(f"{path} exists already. Choose another name, or delete it first.")


def write_output(path: str | Path, content: str | bytes, *, is_spec: bool = False) -> None:
    """Write to a name that the user gave."""
    is_pdf = isinstance(content, bytes) and content.startswith(b"%PDF-")
    check_output(path, is_pdf=is_pdf, is_spec=is_spec)
    write_whole(path, content)


def read_stream(stream: BinaryIO, name: str, limit: int, source: Source) -> bytes:
    with suppress(OSError):  # A member of a zip is no file of its own.
        note_input(stream.fileno(), source)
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


def check_unpacked_size(archive: "ZipFile", limit: int) -> None:
    """A small .docx or .xlsx, each of which is a zip, may unpack into far more."""
    if sum(member.file_size for member in archive.infolist()) > limit:
        raise Unreadable(f"unpacked, it is over the limit of {limit // MEGABYTE} MB.")


def encoding_of(data: bytes, among: Iterable[str] | None = None) -> str | None:
    """The likeliest encoding, or None if the data is not text."""
    from chardet import EncodingEra, detect

    # With the code pages of DOS and old Macs in the running, more of Excel's files are misread.
    found = detect(
        data,
        encoding_era=EncodingEra.MODERN_WEB,
        max_bytes=len(data) + 1,
        include_encodings=among,
        prefer_superset=True,
    )
    return found["encoding"]


def decode(data: bytes, name: str, source: Source, encoding: str | None = None) -> str:
    if not (encoding := encoding or encoding_of(data, _TYPED_IN.get(source))):
        raise InputError(f"{name}: this is not a text file. Save it as UTF-8 text.", source)
    try:
        return data.decode(encoding)
    except UnicodeError:
        raise InputError(f"{name}: it is not {encoding} text. Save it as UTF-8.", source) from None
    except (LookupError, ValueError):
        raise InputError(
            f"'{clipped(encoding)}' is no encoding. Name one such as utf-8 or cp1250."
        ) from None


def write_whole(path: str | Path, content: str | bytes, *, is_durable: bool = False) -> None:
    """Write a file through a temporary one, so that a failure leaves the old file as it was.

    With `is_durable` that holds for a power cut too, at the cost of waiting for the disk.
    """
    data = content.encode("utf-8", "backslashreplace") if isinstance(content, str) else content
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            Path(path).write_bytes(data)  # A device or a pipe must not be replaced.
            return
        target = Path(os.path.realpath(path) if os.path.islink(path) else path)
        draft = target.with_name(f".nnwalk-{os.urandom(6).hex()}.part")
        try:
            draft.write_bytes(data)
            if is_durable:
                with open(draft, "rb+") as stream:
                    os.fsync(stream.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot write it ({error.strerror}).") from None
