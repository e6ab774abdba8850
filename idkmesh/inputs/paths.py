"""Reads the files that a user names, and keeps the ones that a file names inside its root."""

import os
import re
import stat
from pathlib import Path

from idkmesh_ledger.inputs.text import shown
from idkmesh_ledger.store.errors import InputError

MAX_FILE_BYTES = 1 << 30

_DRIVE = re.compile(r"[A-Za-z]:")
_UNSAFE_CHARACTER = re.compile("[\\\\\x00-\x1f\x7f\ud800-\udfff]")


def read_bytes(path: Path | str) -> bytes:
    """The content of a regular file of at most MAX_FILE_BYTES."""
    too_large = f"{path} is larger than {MAX_FILE_BYTES >> 20} MiB, the limit. Split it."
    try:
        # Looked at before opening, since opening a pipe would wait for a writer.
        status = os.stat(path)
        if stat.S_ISDIR(status.st_mode):
            raise InputError(f"{path} is a folder. Name a file in it.")
        if not stat.S_ISREG(status.st_mode):
            raise InputError(f"{path} is not a regular file. Save its content to one first.")
        if status.st_size > MAX_FILE_BYTES:
            raise InputError(too_large)
        with open(path, "rb") as file:
            data = file.read(status.st_size + 1)
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(f"{path} does not exist. Check the name and the folder.") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}.") from None
    except ValueError:
        raise InputError(f"{shown(str(path))} is not a usable file name.") from None
    if len(data) > status.st_size:
        raise InputError(f"{path} grew while it was read. Wait until its writer has finished.")
    return data


def resolve_inside(root: Path, relative: str, named_by: str) -> Path:
    """The real path of an existing file or folder, which `named_by` gives relative to `root`."""
    named = f"{named_by} names {relative!r}"
    if not relative.strip():
        raise InputError(f"{named_by} gives an empty path. Name a file.")
    if relative.startswith(("/", "\\", "~/")) or _DRIVE.match(relative):
        raise InputError(
            f"{named}, an absolute path, which means nothing on another machine. "
            f"Write it relative to {root}, or choose another root with --root."
        )
    if "\\" in relative:
        raise InputError(f"{named}. Write paths with /, which works on every system.")
    if _UNSAFE_CHARACTER.search(relative):
        raise InputError(f"{named}, which holds a control character. Write paths with /.")
    try:
        real_root = Path(os.path.realpath(root))
        path = Path(os.path.realpath(real_root / relative))
        if not path.is_relative_to(real_root):
            raise InputError(
                f"{named}, which leads out of {root} (by .. or a symbolic link). "
                "Copy the file in, or give a folder that holds both with --root."
            )
        path.stat()
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(
            f"{named}, which does not exist in {root}. Correct the path, or give the folder "
            "that it is relative to with --root."
        ) from None
    except OSError as error:
        raise InputError(f"{named}, which cannot be read: {error.strerror}.") from None
    return path


def is_safe_relative(name: str) -> bool:
    """Whether `name` is a plain /-separated path that stays below any folder it is joined to."""
    if _UNSAFE_CHARACTER.search(name):
        return False
    # Windows drops a part's trailing dots and spaces, and restarts a path at a drive letter.
    return all(part.strip(". ") and not _DRIVE.match(part) for part in name.split("/"))
