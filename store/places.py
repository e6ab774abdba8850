"""From the name of a place to its store."""

import os
import re

from idkmesh_ledger.store.base import Store
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.store.folder import FolderReader
from idkmesh_ledger.store.git_address import is_git_address

_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+)://")
_WEB_ZIP = re.compile(r"\w+://[^/]+/[^?]*\.zip(\?[^\s#]*)?", re.IGNORECASE)


def open_store(place: str | os.PathLike[str], *, only_read: bool = False) -> Store:
    """The store for a git+, s3:// or http(s):// address, a zip file, or else a folder."""
    place = os.fspath(place)
    if not place or "\0" in place:
        raise InputError(f"{place!r} names no place. Give a folder, a zip file or an address.")
    if is_git_address(place):
        from idkmesh_ledger.store.git import GitReader, GitStore

        return GitReader(place) if only_read else GitStore(place)
    match = _SCHEME.match(place)
    scheme = match[1].lower() if match else None
    if scheme == "s3":
        from idkmesh_ledger.store.s3 import S3Store

        return S3Store(place)
    if scheme in ("http", "https") and _WEB_ZIP.fullmatch(place.strip()):
        from idkmesh_ledger.store.web_zip import WebZipStore

        return WebZipStore(place)
    if scheme in ("http", "https"):
        from idkmesh_ledger.store.web import WebStore

        return WebStore(place)
    if scheme:
        raise InputError(
            f"a ledger cannot be opened over {scheme}://. "
            "Give a folder, a zip file, or a git+, s3://, https:// or http:// address."
        )
    if _SCHEME.search(place) and not os.path.exists(place):
        # It must not pass for a folder's name, nor be repeated: it may hold a password.
        raise InputError(
            "the ledger's address has something before it, such as a space or a quote. Remove that."
        )
    if os.path.isfile(place) or (place.lower().endswith(".zip") and not os.path.isdir(place)):
        from idkmesh_ledger.store.archive import ZipStore

        return ZipStore(place)
    if only_read:
        return FolderReader(place)
    from idkmesh_ledger.store.directory import DirectoryStore

    return DirectoryStore(place)
