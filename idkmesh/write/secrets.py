"""Sealed content, kept in one file a cohort in the user's config folder until the reveal."""

import os
from pathlib import Path
from typing import Any, cast

import msgpack

from idkmesh_ledger.core.model.cohort import Cohort
from idkmesh_ledger.core.model.manifests import Example, Opening
from idkmesh_ledger.core.rules.reveal import commitment
from idkmesh_ledger.ledger.format.findings import refuse
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.store.files import read_bytes
from idkmesh_ledger.store.objects import digest_of
from idkmesh_ledger.user.places import StrPath
from idkmesh_ledger.write import home

MAGIC = b"idkmesh-ledger secret v1\n"


class Secret:
    """A salt, what each commitment made with it opens to, and the objects that those name."""

    def __init__(self, path: Path, data: bytes | None) -> None:
        self.path = path
        self.exists = data is not None
        self._changed = False
        self.salt = os.urandom(32)
        self.openings: dict[str, Opening | Example] = {}
        self.objects: dict[str, bytes] = {}
        if data is not None:
            self._load(data)

    def _load(self, data: bytes) -> None:
        try:
            self.salt, openings, objects = msgpack.unpackb(data.removeprefix(MAGIC))
            # Named by what they hash to, so damage shows as content that opens nothing.
            self.openings = {commitment(self.salt, opening): opening for opening in openings}
            self.objects = {digest_of(content): content for content in objects}
        except (ValueError, TypeError, msgpack.UnpackException):
            raise InputError(f"{self.path} is damaged, or no secret; restore its backup") from None

    def seal(self, opening: Opening | Example, objects: dict[str, bytes] | None = None) -> str:
        """Keep an opening and the objects that it names. Returns the commitment to it."""
        sealed = commitment(self.salt, opening)
        if sealed not in self.openings:
            self._changed = True
        self.openings[sealed] = opening
        self.objects.update(objects or {})
        return sealed

    def open(self, sealed: str) -> dict[str, Any]:
        """The `Opening` or `Example` that a commitment opens to. Refuses if a part is lacking."""
        if not self.exists and not self._changed:
            raise InputError(
                f"the secret for this sealed cohort is not at {self.path}. Copy it there from "
                "the machine that froze the cohort, or from its backup. If it is lost for good, "
                "`append burn` the cohort and freeze a successor"
            )
        if sealed not in self.openings:
            raise refuse("bad-reveal", f"{self.path} does not open the commitment {sealed}")
        opening = dict(self.openings[sealed])
        for digest in objects_of(cast(Opening, opening)):
            self.content(digest)
        return opening

    def content(self, digest: str) -> bytes:
        """The bytes of a sealed object."""
        if digest not in self.objects:
            raise refuse("bad-reveal", f"{self.path} lacks {digest}; restore its backup")
        return self.objects[digest]

    def save(self) -> None:
        """Write the secret to disk.

        Do so before the commit: a commitment whose secret is lost can never be opened.
        """
        if self._changed:
            self._merge(Secret(self.path, home.read_private(self.path)))
            content = [self.salt, list(self.openings.values()), list(self.objects.values())]
            home.write_private(self.path, MAGIC + msgpack.packb(content))
            self.exists = True
            self._changed = False
        elif self.exists:
            home.settle_private(self.path)

    def _merge(self, on_disk: "Secret") -> None:
        """Take in the secret on disk, to which another command may have added since we read it."""
        if on_disk.exists and on_disk.salt != self.salt:
            raise InputError(f"another command has just written {self.path}; run this one again")
        self.openings.update(on_disk.openings)
        self.objects.update(on_disk.objects)


def objects_of(opening: Opening) -> list[str]:
    """The digests of the objects that an opening names. An example names none."""
    digests = list(opening.get("files", {}).values())
    if "items" in opening:
        digests.append(opening["items"])
    if "key" in opening:
        digests.append(opening["key"])
    return digests


def secret_for(ledger_id: str, cohort_id: str, file: StrPath | None = None) -> Secret:
    """A cohort's secret, from `file` or the config folder. A new one, if the folder has none."""
    if file is not None:
        return Secret(Path(file), read_bytes(Path(file)))
    path = home.config_folder() / "secrets" / f"{home.file_name(ledger_id + cohort_id)}.secret"
    return Secret(path, home.read_private(path))


def opening_of(cohort: Cohort, secret: Secret) -> Opening:
    """What the cohort sealed. Refuses a secret that does not open it."""
    return cast(Opening, secret.open(cohort.definition.body["sealed"]["commitment"]))
