"""A gate knows the code under test by its commit. This is about the code that no commit holds."""

import os
from collections.abc import Sequence
from pathlib import Path

from idkmesh_ledger.core.model.definition import amendable_digests
from idkmesh_ledger.core.model.track import Track
from idkmesh_ledger.ledger.format.findings import refuse
from idkmesh_ledger.messages import some
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.store.objects import Blob
from idkmesh_ledger.write import git
from idkmesh_ledger.write.record.naming_code import SCRIPT_ENDING, paths_in

_RISK = "so another call may give this arm's verdict for other code"


class Uncommitted:
    """The files that a gate's commit does not hold.

    In a repository, those that git does not track. Elsewhere, those that the command names.
    """

    def __init__(self, command: Sequence[str], outputs: Sequence[str], commit: str | None) -> None:
        self._commit = commit
        named = {os.path.realpath(path): path for path in paths_in(command) if os.path.isfile(path)}
        files = git.untracked(outputs) if commit else list(named.values())
        program = [os.path.normpath(word) for word in command[:1] if not os.path.isabs(word)]
        self._code = [
            name
            for name in files
            if SCRIPT_ENDING.search(name) or os.path.normpath(name) in program
        ]
        self._named_data = [
            name for name in files if os.path.realpath(name) in named and name not in self._code
        ]

    def warnings(self, track: Track) -> list[str]:
        """A warning, if a file that the command needs could change unseen."""
        if self._commit is None:
            return [f"this is no git repository, {_RISK}"]
        if names := _not_frozen(track, self._named_data):
            return [f"the commit does not hold {some(names)}, which the command names, {_RISK}"]
        return []

    def require_none(self, track: Track) -> None:
        """In a repository, refuse code that neither the commit nor the ledger holds."""
        if self._commit and (names := _not_frozen(track, self._code)):
            raise InputError(
                f"a verdict is for one commit, and {self._commit[:12]} does not hold "
                f"{some(names)}. Commit that code, name it with --file, or have git ignore it"
            )

    def require_unedited(self, track: Track) -> None:
        """Refuse code that was edited after the announcement. With no commit, only dates tell."""
        assert track.joining
        announced = track.joining.time * 1000
        newer = [name for name in self._code if os.stat(name).st_mtime_ns > announced]
        if edited := _not_frozen(track, newer):
            detail = f"{track.label} was announced before {some(edited)} last changed"
            remedy = "Choose another name. In a repository, or with --file, dates do not matter"
            raise refuse("duplicate-arm", f"{detail}. {remedy}")


def _not_frozen(track: Track, names: list[str]) -> list[str]:
    """The named files whose content was frozen neither with the arm nor with its cohort."""
    assert track.joining
    cohort = track.cohort
    frozen = {*cohort.definition.files.values(), *track.joining.files.values()}
    for terms in (cohort.definition.terms, *(each.terms for each in cohort.amendments.read())):
        frozen.update(amendable_digests(terms).values())
    return [name for name in names if Blob.of_file(Path(name)).digest not in frozen]
