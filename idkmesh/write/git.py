"""The user's own repository: its commit, and a ledger in it that two branches have appended to.

The conflict in git's index is all that keeps a commit from dropping one side's entries. Nothing
here changes that index but `stage`, which does so in one step.
"""

import glob
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from idkmesh_ledger.ledger.format.findings import refuse
from idkmesh_ledger.messages import some
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.store.names import TEMPORARY_PREFIX

# Each ref, and what shows that it is in use: REBASE_HEAD can outlive its rebase.
_OTHER_SIDES = (
    ("MERGE_HEAD", "MERGE_HEAD"),
    ("CHERRY_PICK_HEAD", "CHERRY_PICK_HEAD"),
    ("REBASE_HEAD", "rebase-merge"),
    ("REBASE_HEAD", "rebase-apply"),
)
_THEIR_STAGE = "3"


def _git_folder(folder: Path) -> Path | None:
    for parent in (folder, *folder.parents):
        git_folder = parent / ".git"
        if os.path.isfile(git_folder):  # a linked work tree, or a submodule
            pointer = os.fsdecode(git_folder.read_bytes()).removeprefix("gitdir:").strip()
            git_folder = parent / pointer
        if os.path.isdir(git_folder):
            return git_folder
    return None


def _being_merged(folder: Path) -> str | None:
    """The ref being merged into the work tree that holds `folder`. Runs no program."""
    git_folder = _git_folder(folder)
    for ref, sign in _OTHER_SIDES:
        if git_folder and all(os.path.exists(git_folder / name) for name in (ref, sign)):
            return ref
    return None


def _git(folder: Path, *arguments: str, index: Path | None = None, as_user: bool = False) -> str:
    import subprocess

    # A commit that lacks the ledger's .gitattributes must keep its line ends too.
    line_ends = () if as_user else ("-c", "core.autocrlf=false")
    command = ["git", "-c", "core.fsmonitor=false", *line_ends, "-C", str(folder), *arguments]
    environment = {**os.environ, "GIT_INDEX_FILE": str(index)} if index else None
    try:
        process = subprocess.run(
            command, capture_output=True, stdin=subprocess.DEVNULL, env=environment, check=False
        )
    except OSError as error:
        raise InputError(f"cannot run git: {error.strerror}") from None
    if process.returncode:
        raise InputError(f"git {arguments[0]} failed: {process.stderr.decode(errors='replace')}")
    return os.fsdecode(process.stdout)


def _unmerged(folder: Path) -> list[list[str]]:
    """The mode, blob and stage of each version of each file in conflict."""
    return [line.split()[:3] for line in _git(folder, "ls-files", "--unmerged", ".").splitlines()]


def require_no_conflict(folder: Path) -> None:
    """Refuse a ledger whose folder is in conflict in a git merge."""
    if _being_merged(folder) and _unmerged(folder):
        raise refuse(
            "fork",
            "two git branches both appended to this ledger, and choosing one side would lose the "
            "other's entries. Run `idkmesh-ledger rejoin`, which keeps both",
        )


def _matching(patterns: Sequence[str]) -> set[Path]:
    matches = (name for pattern in patterns for name in glob.glob(pattern, recursive=True))
    return {Path(os.path.realpath(name)) for name in (*patterns, *matches)}


def checked_out_commit(outputs: Sequence[str], ledger: Path | None) -> str | None:
    """The commit of the working folder, if it is in a repository. It changes nothing there.

    Refuses a tracked file that differs from it, unless that is the ledger's or matches `outputs`.
    """
    here = Path.cwd()
    if _git_folder(here) is None:
        return None
    top, *commits = _git(here, "rev-parse", "--show-toplevel", "--revs-only", "HEAD").splitlines()
    if not commits:
        raise InputError(f"a verdict is for one commit, and {top} has none. Commit your code")
    commit = commits[0]
    status = ("status", "--porcelain", "-z", "--no-renames", "--untracked-files=no")
    lines = _git(here, "--no-optional-locks", *status, as_user=True).split("\0")[:-1]
    excused = _matching(outputs)
    paths = {line[3:]: Path(os.path.realpath(Path(top, line[3:]))) for line in lines}
    changed = [
        name
        for name, path in paths.items()
        if path not in excused and not (ledger and path.is_relative_to(ledger))
    ]
    if changed:
        raise InputError(
            f"a verdict is for one commit, and the working files differ from {commit[:12]} in "
            f"{some(changed)}. Commit or stash them"
        )
    return commit


def untracked(outputs: Sequence[str]) -> list[str]:
    """The files under the working folder that git neither tracks nor ignores, less `outputs`."""
    listing = _git(Path.cwd(), "ls-files", "-z", "--others", "--exclude-standard")
    names, excused = filter(os.path.isfile, listing.split("\0")), _matching(outputs)
    return [name for name in names if Path(os.path.realpath(name)) not in excused]


def blobs(folder: Path, tree: str) -> set[str]:
    """Git's ids of the files that a tree has in the ledger's folder."""
    return {line.split()[2] for line in _git(folder, "ls-tree", "-r", tree, ".").splitlines()}


def _stashes(folder: Path, scratch: Path) -> Iterator[str]:
    """Each stash as one tree, newest first. A stash keeps untracked files in its third parent."""
    index = scratch / "index"
    for line in _git(folder, "stash", "list", "--format=%H %P").splitlines():
        stash, *parents = line.split()
        _git(folder, "read-tree", stash, *parents[2:], index=index)
        yield _git(folder, "write-tree", index=index).strip()


def other_side(folder: Path | None, scratch: Path) -> str:
    """The commit or stash that git is merging into the ledger."""
    ref = _being_merged(folder) if folder else None
    unmerged = _unmerged(folder) if folder and _git_folder(folder) else []
    if folder is None or not (ref or unmerged):
        raise InputError("no git merge is under way here; name the other copy: `rejoin PLACE`")
    theirs = {blob for _, blob, stage in unmerged if stage == _THEIR_STAGE}
    if ref and theirs <= blobs(folder, ref):
        return ref
    if theirs:
        for stash in _stashes(folder, scratch):
            if theirs <= blobs(folder, stash):
                return stash
    raise InputError(
        "git does not say which commit this conflict came from, as after a squashed merge. "
        "Undo it with `git reset --merge`, and name a checkout of the other side: `rejoin PLACE`"
    )


def archive(folder: Path, tree: str, target: Path) -> str:
    """Write the ledger as it stands in `tree` to a zip. Gives the zip's place."""
    top, prefix = _git(folder, "rev-parse", "--show-toplevel", "--show-prefix").split("\n")[:2]
    _git(Path(top), "archive", "--format=zip", "-0", f"--output={target}", f"{tree}:{prefix}")
    return str(target)


def stage(folder: Path) -> None:
    """Add the ledger's folder to git's index, which clears the conflict."""
    _git(folder, "add", "--all", "--force", "--", ".", f":(exclude,glob)**/{TEMPORARY_PREFIX}*")
