"""A ledger kept in git, when two branches have both appended to it."""

import os
from pathlib import Path

from idkmesh_ledger.ledger.findings import refuse
from idkmesh_ledger.store.durable import TEMPORARY_PREFIX
from idkmesh_ledger.store.errors import InputError

_OTHER_SIDES = ("MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD")


def other_side(folder: Path) -> str | None:
    """The ref being merged into the work tree that holds `folder`. Runs no program."""
    for parent in (folder, *folder.parents):
        git_folder = parent / ".git"
        if os.path.isfile(git_folder):  # a linked work tree, or a submodule
            pointer = git_folder.read_text(errors="replace").removeprefix("gitdir:").strip()
            git_folder = parent / pointer
        if os.path.isdir(git_folder):
            return next((ref for ref in _OTHER_SIDES if os.path.exists(git_folder / ref)), None)
    return None


def _git(folder: Path, *arguments: str) -> bytes:
    import subprocess

    command = ["git", "-c", "core.fsmonitor=false", "-C", str(folder), *arguments]
    try:
        done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, check=False)
    except OSError as error:
        raise InputError(f"cannot run git: {error.strerror}") from None
    if done.returncode:
        raise InputError(f"git {arguments[0]} failed: {done.stderr.decode(errors='replace')}")
    return done.stdout


def has_conflict(folder: Path) -> bool:
    return other_side(folder) is not None and bool(_git(folder, "ls-files", "--unmerged", "."))


def require_no_conflict(folder: Path) -> None:
    if has_conflict(folder):
        raise refuse(
            "fork",
            "two git branches both appended to this ledger, and choosing one side would lose the "
            "other's entries. Run `idkmesh-ledger rejoin`, which keeps both",
        )


def archive(folder: Path, ref: str, target: Path) -> None:
    """Write the ledger as it stands at `ref` to a zip."""
    top, prefix = os.fsdecode(_git(folder, "rev-parse", "--show-toplevel", "--show-prefix")).split(
        "\n"
    )[:2]
    _git(Path(top), "archive", "--format=zip", "-0", f"--output={target}", f"{ref}:{prefix}")


def stage(folder: Path) -> None:
    _git(folder, "add", "--all", "--force", "--", ".", f":(exclude,glob)**/{TEMPORARY_PREFIX}*")


def take_our_side(folder: Path) -> None:
    """Only tracked files change, and the other side's stay in its commit."""
    _git(folder, "restore", "--source=HEAD", "--staged", "--worktree", ".")
