"""A remote branch, and this machine's copy of it: fetching, committing and pushing.

Processes share the copy without locks. Git only adds objects to it, and its one lasting ref, the
last head seen, is replaced in one step. So a kill leaves nothing to clean up.
"""

import os
import re
import shutil
import tempfile
import time
from contextlib import suppress
from typing import IO, NamedTuple

import platformdirs

from idkmesh_ledger.store import durable
from idkmesh_ledger.store.errors import ForkError, UnavailableError
from idkmesh_ledger.store.git_address import GitAddress
from idkmesh_ledger.store.git_program import MAX_QUESTION_SECONDS, REMOTE, Answer, Git
from idkmesh_ledger.store.objects import digest_of

RETRY_PAUSES = (0.2, 0.8)

_SEEN = "refs/seen"
_LAYOUT = {  # gitrepository-layout(5). `git init` would heed the user's templates and formats.
    "config": b"[core]\nrepositoryformatversion = 0\nbare = true\n",
    "HEAD": b"ref: refs/heads/none\n",
}
_SEGMENT = re.compile(r"log/[0-9]+/[0-9]+\.seg")


class File(NamedTuple):
    """An entry of git's tree."""

    is_plain: bool  # no symlink or submodule
    blob: str


class Head(NamedTuple):
    """The branch at one moment."""

    commit: str | None  # None if there is no such branch yet
    files: dict[str, File]


class Branch:
    """A remote branch and our copy of it. `head` is the branch as last fetched or pushed."""

    def __init__(self, address: GitAddress) -> None:
        self._place, self._ref = address.place, f"refs/heads/{address.branch}"
        cache = platformdirs.user_cache_path("idkmesh-ledger", appauthor=False).absolute()
        self.folder = cache / "git" / digest_of(address.place.encode())[3:35]
        self.git = Git(self.folder, address)
        self.head = Head(None, {})

    def make_copy(self) -> None:
        """Make the empty repository, unless it is there."""
        if (self.folder / "HEAD").exists():
            return
        with self.git.locally():
            for name in ("objects", "refs"):
                durable.make_folders(self.folder / name, 0o700)
            for name, content in _LAYOUT.items():
                durable.replace_file(self.folder / name, content)

    def fetch(self) -> None:
        """Bring `head` up to date. ForkError if the branch has lost anything that it had."""
        self.make_copy()
        # Before the remote is asked, since another process may see a later head meanwhile.
        seen = self._read_ref(_SEEN)
        commit = self._remote_commit()
        if commit not in (None, seen):
            commit = self._download()
        head = self.head if commit == self.head.commit else self._head_at(commit)
        for earlier in {seen, self.head.commit} - {commit, None}:
            self._require_extension(str(earlier), head)
        if commit and commit != seen:
            self._require_every_segment(seen, head)
            self._note_seen(commit)
        self.head = head

    def commit(self, changes: IO[bytes], subject: str) -> bool:
        """Push one commit on top of `head`. False if another came first, and is now the head.

        `changes` are commands of git-fast-import(1), which applies no filter and signs nothing.
        """
        parent = self.head.commit
        commit = self._make_commit(changes, subject)
        pauses = list(RETRY_PAUSES)
        while (
            answer := self.git.ask("push", "--quiet", REMOTE, f"{commit}:{self._ref}")
        ).code != 0:
            # A lost answer looks like a refusal, so only the branch itself can tell.
            self.fetch()
            if self.head.commit != parent:
                return self._is_ancestor(commit, self.head.commit)
            if not pauses or answer.code is None:
                raise UnavailableError(f"cannot push to {self._place}: {answer.complaint}.")
            time.sleep(pauses.pop(0))  # a rival may hold the lock on the branch
        self.head = self._head_at(commit)
        self._note_seen(commit)
        return True

    def _make_commit(self, changes: IO[bytes], subject: str) -> str:
        # The nonce keeps two writers from making one commit, which each would take for its own.
        message = f"{subject}\n\nNonce: {os.urandom(12).hex()}\n".encode()
        with self.git.locally(), tempfile.TemporaryFile() as script:
            script.write(b"commit refs/unnamed\nmark :1\n")
            script.write(
                b"committer idkmesh-ledger <idkmesh-ledger@invalid> %d +0000\n" % time.time()
            )
            script.write(b"data %d\n%s" % (len(message), message))
            if self.head.commit:
                script.write(f"from {self.head.commit}\n".encode())
            changes.seek(0)
            shutil.copyfileobj(changes, script)
            script.write(b"\nget-mark :1\nreset refs/unnamed\n\ndone\n")  # so no ref is written
            return (
                self.git.output("fast-import", "--quiet", "--done", given=script).decode().strip()
            )

    # The remote.

    def _reach(self, *words: str, seconds: float = 0) -> Answer:
        pauses = list(RETRY_PAUSES)
        while (answer := self.git.ask(*words, seconds=seconds)).code != 0:
            if not pauses or answer.code is None:
                raise UnavailableError(
                    f"cannot read {self._place}: {answer.complaint}. Check the address, and that "
                    "your own git, 2.31 or later, can reach it without asking anything."
                )
            time.sleep(pauses.pop(0))
        return answer

    def _remote_commit(self) -> str | None:
        answer = self._reach(
            "ls-remote", "--heads", REMOTE, self._ref, seconds=MAX_QUESTION_SECONDS
        )
        lines = (
            line.partition("\t") for line in answer.output.decode(errors="replace").split("\n")
        )
        return next((commit for commit, _, ref in lines if ref == self._ref), None)

    def _download(self) -> str:
        """Fetch the branch and give its commit. A one-off ref avoids other processes' locks."""
        own = f"refs/fetched-{os.urandom(8).hex()}"
        try:
            options = ("--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head")
            self._reach("fetch", *options, REMOTE, f"{self._ref}:{own}")
            commit = self._read_ref(own)
        finally:
            with suppress(OSError):
                (self.folder / own).unlink()
        if commit is None:  # git only warns that it takes no branch with a part of its history
            raise UnavailableError(
                f"cannot read {self._place}: git fetched nothing, as from a shallow clone. "
                "Run `git fetch --unshallow` there, or name the repository that it came from."
            )
        return commit

    # This machine's copy.

    def _read_ref(self, ref: str) -> str | None:
        with self.git.locally(), suppress(FileNotFoundError):
            return (self.folder / ref).read_bytes().decode(errors="replace").strip() or None
        return None

    def _note_seen(self, commit: str) -> None:
        with self.git.locally():
            durable.replace_file(self.folder / _SEEN, f"{commit}\n".encode())

    def _head_at(self, commit: str | None) -> Head:
        listing = self.git.output("ls-tree", "-r", "-z", "--full-tree", commit) if commit else b""
        files = {}
        for line in listing.decode(errors="replace").split("\0")[:-1]:
            facts, _, name = line.partition("\t")
            mode, _, blob = facts.split()
            files[name] = File(mode.startswith("100"), blob)
        return Head(commit, files)

    def _is_ancestor(self, earlier: str, later: str | None) -> bool:
        if later is None:
            return False
        return not self.git.output("rev-list", "--max-count=1", earlier, f"^{later}", "--")

    def _require_extension(self, earlier: str, head: Head) -> None:
        if not self._is_ancestor(earlier, head.commit):
            raise ForkError(
                f"{self._place} no longer has the commit {earlier}, which this machine has seen "
                f"there: the branch was rewritten or deleted. {self.folder} still has that commit, "
                "so push it back, or to another branch for `rejoin`. "
                "To forget it, delete that folder."
            )

    def _require_every_segment(self, seen: str | None, head: Head) -> None:
        """Raise ForkError if a commit changed or removed a segment. That needs no force."""
        earlier = [(name, file.blob) for name, file in self._head_at(seen).files.items()]
        for name, blob in [*earlier, *self._added_to_the_log(seen, head)]:
            if _SEGMENT.fullmatch(name) and head.files.get(name) != File(True, blob):
                raise ForkError(
                    f"a commit or a merge in {self._place} changed or removed {name}, which holds "
                    f"entries. `git log --full-history -- {name}` finds it: put the file back. If "
                    "two sides each wrote one, `rejoin` them and `clone` that to a new branch."
                )

    def _added_to_the_log(self, seen: str | None, head: Head) -> list[tuple[str, str]]:
        """The name and blob of each file that was added since `seen`, on any side of a merge."""
        commits = [str(head.commit), *([f"^{seen}"] if seen else [])]
        history = self.git.output("rev-list", "--parents", *commits, "--")
        with self.git.locally(), tempfile.TemporaryFile() as pairs:
            # Each commit with its first parent, since a merge alone would show no change.
            pairs.writelines(b" ".join(line.split()[:2]) + b"\n" for line in history.splitlines())
            options = ("--stdin", "--root", "-r", "-z", "--no-commit-id", "--no-renames")
            added = self.git.output(
                "diff-tree", *options, "--diff-filter=A", "--", "log", given=pairs
            )
        fields = added.decode(errors="replace").split("\0")
        return [
            (name, facts.split()[3]) for facts, name in zip(fields[::2], fields[1::2], strict=False)
        ]
