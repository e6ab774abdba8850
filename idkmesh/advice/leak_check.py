"""Looks for secrets in what is about to be stored, since a ledger is made to be published.

A verb shows its files and rows to the check as it reads them, so that a warning can name their
place. Every commit is then searched as a whole, so that no way into the ledger is left out.
"""

import os
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from idkmesh_ledger.advice.commit_leaks import Found, Map, found_in_commit, found_in_objects
from idkmesh_ledger.advice.leaks import HOME_PATH, Leak, find_leaks, leak_warning
from idkmesh_ledger.advice.passages import (
    Passage,
    UnsearchedError,
    passages_of_file,
    passages_of_values,
    unsearched_warning,
)
from idkmesh_ledger.advice.variables import refuse_values
from idkmesh_ledger.ledger.verify.workers import Workers
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.store.objects import Blob, digest_of

_SECRET_FILE = re.compile(rb"\s*(-----BEGIN [A-Z ]*PRIVATE KEY|idkmesh-ledger secret v)")
_MAX_REMEMBERED = 100_000  # secrets; one beyond these may get a second warning
_BYTES_A_MICROSECOND = 100


class LeakCheck:
    """Searches what one verb stores. Each search returns warnings, which never repeat the secret.

    A file or a set of rows gets one warning for each kind of leak, at the first place that has it.
    `variables` are the `env` of the cohort's plan: InputError if the value of one is found.
    """

    def __init__(self) -> None:
        self._searched_files: set[str] = set()  # by digest
        self._known_secrets: set[bytes] = set()
        self._found_beside: dict[tuple[str, str], list[str]] = {}  # by a file's digest and name
        self._found_in_chunks: dict[str, list[str]] = {}  # by digest

    def in_file(self, blob: Blob, name: str, variables: Sequence[str] = ()) -> list[str]:
        """Search a user's file, in any format. InputError if it is itself a key or a secret."""
        if _SECRET_FILE.match(next(blob.chunks(), b"")):
            raise InputError(
                f"{name} is a private key or a secret, which no ledger takes; move it away"
            )
        warnings = self._found_beside.pop((blob.digest, name), None)
        if warnings is None:
            warnings = self._search(passages_of_file(blob, name), name, "line", variables)
        self._searched_files.add(blob.digest)
        return warnings

    @contextmanager
    def searching(self, blob: Blob, name: str, variables: Sequence[str]) -> Iterator[None]:
        """While the block runs, another core may search a large file.

        `in_file` gives the result.
        """
        with closing(Workers(most=1)) as workers:
            is_on_disk = isinstance(blob.content, Path)
            if not is_on_disk or not workers.expect(blob.size // _BYTES_A_MICROSECOND):
                yield
                return
            path = str(blob.content)
            search = workers.submit(_search_file, blob.digest, blob.size, path, name, variables)
            yield
            self._found_beside[blob.digest, name], secrets = search.result()
            self._known_secrets.update(secrets[: _MAX_REMEMBERED - len(self._known_secrets)])

    def searching_chunks(
        self, chunks: Iterable[bytes], map_: Map, microseconds: int
    ) -> Iterator[bytes]:
        """Pass on a pack's chunks, each once it is searched. `in_commit` gives what was found."""
        waiting = deque[bytes]()  # `map_` reads ahead

        def tasks() -> Iterator[tuple[list[bytes], str]]:
            for chunk in chunks:
                waiting.append(chunk)
                yield [chunk], "what is stored with the pack"

        for found in map_(found_in_objects, tasks(), microseconds):
            chunk = waiting.popleft()
            self._found_in_chunks[digest_of(chunk)] = self._news(found)
            yield chunk

    def in_rows(
        self, rows: Iterable[object], name: str, variables: Sequence[str] = ()
    ) -> list[str]:
        """Search values in memory. A warning gives the number of the row."""
        return self._search(passages_of_values(rows, name), name, "row", variables)

    def in_value(self, value: object, name: str) -> list[str]:
        """Search one value in memory, such as a command."""
        return self._search(passages_of_values([value], name), name, None, ())

    def pass_over(self, digest: str) -> None:
        """Do not search this object. It is a sealed box, or a searched file in another form."""
        self._searched_files.add(digest)

    def in_commit(self, segment: bytes | Path, objects: Iterable[Blob], map_: Map) -> list[str]:
        """Search a commit's entries and new objects for secrets that this verb has not met yet.

        Remembers no secret, since a commit that loses a race is built and searched again.
        """
        unsearched, in_chunks = list[Blob](), list[str]()
        for blob in objects:
            if blob.digest in self._found_in_chunks:
                in_chunks += self._found_in_chunks[blob.digest]
            elif blob.digest not in self._searched_files:
                unsearched.append(blob)
        elsewhere = self._news(found_in_commit(segment, unsearched, map_))
        return list(dict.fromkeys(elsewhere + in_chunks))

    def _news(self, found: Iterable[Found]) -> list[str]:
        """The warnings about secrets that this verb has not met before, each once."""
        new = (warning for warning, secret in found if secret not in self._known_secrets)
        return list(dict.fromkeys(new))

    def _search(
        self, passages: Iterable[Passage], name: str, unit: str | None, variables: Sequence[str]
    ) -> list[str]:
        """`unit` is the word for a line of these passages, if a warning is to number it."""
        warnings: dict[str, str] = {}  # by kind
        try:
            for passage in passages:
                refuse_values(passage.text, name, variables)
                for leak in find_leaks(passage.text):
                    if len(self._known_secrets) < _MAX_REMEMBERED:
                        self._known_secrets.add(leak.secret)
                    if leak.kind not in warnings and not _is_builders_home(leak, name):
                        warnings[leak.kind] = leak_warning(leak, _place(leak, passage, unit))
        except UnsearchedError as cause:
            return [*warnings.values(), unsearched_warning(name, cause)]
        return list(warnings.values())


def _search_file(
    digest: str, size: int, path: str, name: str, variables: Sequence[str]
) -> tuple[list[str], list[bytes]]:
    """The warnings about a file, and the secrets in it."""
    check = LeakCheck()
    warnings = check.in_file(Blob(digest, size, Path(path)), name, variables)
    return warnings, list(check._known_secrets)


def _is_builders_home(leak: Leak, file_name: str) -> bool:
    """Whether the leak is another person's home path in a wheel, as public wheels often have."""
    if leak.kind != HOME_PATH or not file_name.endswith(".whl"):
        return False
    return leak.secret != os.fsencode(os.path.basename(os.path.expanduser("~")))


def _place(leak: Leak, passage: Passage, unit: str | None) -> str:
    if unit is None:
        return passage.source
    number = passage.lines_before + passage.text.count(b"\n", 0, leak.offset) + 1
    return f"{passage.source}, {unit} {number}"
