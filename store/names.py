"""Which names a file in a ledger may have."""

from idkmesh_ledger.store.errors import DamagedError

CHECKPOINT = "checkpoint"  # the one file that every ledger has under the same name
OBJECTS = "objects/"
TEMPORARY_PREFIX = ".tmp-"


def split_name(name: str) -> list[str]:
    """The parts of a name. Refuses one that would leave the ledger on any system."""
    parts = name.split("/")
    if "" in parts or "." in parts or ".." in parts or "\\" in name or ":" in name or "\0" in name:
        raise DamagedError(f"{name!r} cannot be the name of a file inside a ledger.")
    return parts


def folder_prefix(folder: str) -> str:
    """What the names below `folder` start with. The ledger's top is ""."""
    folder = folder.removesuffix("/")
    return "/".join(split_name(folder)) + "/" if folder else ""


def is_temporary(name: str) -> bool:
    """Whether this is a file that an interrupted write left behind, which no store lists."""
    return name.rpartition("/")[2].startswith(TEMPORARY_PREFIX)
