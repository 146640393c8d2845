"""Read and write inside a work tree that may be hostile."""

import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from unicodedata import normalize

from gitmem.errors import GitmemError

_WAITS = (0.01, 0.03, 0.1)  # Seconds. A virus scanner holds a new file for a moment.


def inside(root: str, relative: str, *, linked_folder: bool = False) -> str:
    """The full path of `relative`, refused if a link or `..` leads anywhere else.

    With `linked_folder`, the folders above it may be links that `follow_links` accepts.
    """
    folder, _, name = relative.rpartition("/")
    real = f"{follow_links(root, folder)}/{name}" if linked_folder and folder else relative
    path = os.path.join(os.path.realpath(root), *real.split("/"))
    if is_linked(path):
        raise GitmemError(
            f"{relative} is reached through a symbolic link",
            "gitmem follows no link there: put a real file or folder in its place.",
        )
    return path


def is_linked(path: str) -> bool:
    """Whether a full path leads elsewhere. Windows resolves it to the case that is on disk."""
    return os.path.normcase(os.path.realpath(path)) != os.path.normcase(path)


def native_path(path: str) -> str:
    """Git Bash writes `C:/src` as `/c/src`."""
    if sys.platform == "win32" and path[:1] == "/" and path[1:2].isalpha() and path[2:3] in "/":
        return f"{path[1]}:/{path[3:]}"
    return path


def relative_to(root: str, path: str) -> str | None:
    """A full path from the root, as git spells it; None if it lies elsewhere.

    On Windows and macOS, a name in another case or Unicode form may be the same file.
    """
    root, folder = os.path.realpath(root), os.path.realpath(native_path(path))
    names: list[str] = []
    while not _is_same(folder, root):
        parent = os.path.dirname(folder)
        if parent == folder:
            return None
        names.insert(0, _stored_name(parent, os.path.basename(folder)))
        folder = parent
    return "/".join(names)


def _stored_name(folder: str, name: str) -> str:
    path = os.path.join(folder, name)
    if name.isascii() and not os.path.lexists(os.path.join(folder, name.swapcase())):
        return name
    with suppress(OSError):
        for stored in os.listdir(folder):
            # git on macOS composes accents, however the disk has them.
            for spelling in (normalize("NFC", stored), stored):
                if _is_same(path, os.path.join(folder, spelling)):
                    return spelling
    return name


def _is_same(path: str, other: str) -> bool:
    """Whether two spellings of one path mean the same file on this disk."""
    if normalize("NFC", path).lower() != normalize("NFC", other).lower():
        return False
    with suppress(OSError):
        return path == other or os.path.samefile(path, other)
    return False


def follow_links(root: str, relative: str) -> str:
    """The real name of an agent's file or folder, which people often share through a link.

    Refused unless it lies in this work tree: not outside it, in `.git`, or in a submodule.
    """
    top = os.path.join(os.path.realpath(root), "")
    full = os.path.realpath(os.path.join(top, relative))
    name = full.removeprefix(top).replace(os.sep, "/")
    parts = name.split("/")
    if name != relative and (
        not (full.startswith(top) and name.isprintable())
        or ".git" in map(str.lower, parts)
        or any(
            os.path.lexists(os.path.join(top, *parts[: n + 1], ".git")) for n in range(len(parts))
        )
    ):
        raise GitmemError(
            f"{relative} is reached through a symbolic link that leaves the work tree",
            "Put a real file or folder there, or link to one in this repository.",
        )
    return name


def read_inside(root: str, relative: str, limit: int) -> bytes | None:
    """A file's bytes, or None if there is no such file."""
    if not os.path.isfile(os.path.join(root, relative)):
        return None
    with open(inside(root, relative), "rb") as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        raise GitmemError(f"{relative} is larger than the limit of {limit:,} bytes")
    return data


def as_utf8(data: bytes, name: str) -> str:
    """A typed file's text. A no-break space comes from pasting, and is meant as a space."""
    try:
        text = data.decode("utf-8-sig")
        return text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise GitmemError(f"{name}:{line}: not UTF-8 text", "Save the file as UTF-8.") from None


def write_atomically(path: str, data: bytes, mode: int = 0o666) -> None:
    """Readers see the old file or the new one, never a part. Equal content is left alone."""
    if os.path.isfile(path) and not os.path.islink(path):
        with open(path, "rb") as file:
            if file.read(len(data) + 1) == data:
                return
    temporary = f"{path}.{os.urandom(4).hex()}.tmp"
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
        _despite_readers(lambda: os.replace(temporary, path), path, data)
    finally:
        if os.path.lexists(temporary):
            os.unlink(temporary)


def remove_file(path: str) -> None:
    with suppress(FileNotFoundError):
        _despite_readers(lambda: os.unlink(path), path, b"")


def _despite_readers(change: Callable[[], None], path: str, data: bytes) -> None:
    """Windows cannot replace or delete an open file, but lets it be overwritten with `data`."""
    if sys.platform == "win32":
        for seconds in _WAITS:
            with suppress(PermissionError):
                change()
                return
            time.sleep(seconds)
        with open(path, "wb") as file:
            file.write(data)
    else:
        change()


def remove_tree(folder: str) -> None:
    """Delete what can be deleted, git's read-only objects included, which Windows protects."""
    import shutil

    for parent, _, names in os.walk(folder) if sys.platform == "win32" else ():
        for name in names:
            with suppress(OSError):
                os.chmod(os.path.join(parent, name), 0o600)
    shutil.rmtree(folder, ignore_errors=True)


def signature(path: str) -> str:
    """Text that changes whenever the file does; empty if it is absent."""
    try:
        status = os.lstat(path)
    except OSError:
        return ""
    return f"{status.st_mtime_ns}.{status.st_ctime_ns}.{status.st_size}.{status.st_ino}"


def is_older(path: str, seconds: float) -> bool:
    """False if it is absent."""
    try:
        return time.time() - os.path.getmtime(path) > seconds
    except OSError:
        return False


def folder_signature(folder: str) -> dict[str, str]:
    entries = os.scandir(folder) if os.path.isdir(folder) else ()
    return {entry.name: signature(entry.path) for entry in entries}
