"""`check`: do the working files still equal the frozen ones?"""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from idkmesh_ledger.core.claims.amended import late_amendments
from idkmesh_ledger.core.mesh.digests import definition_digest
from idkmesh_ledger.core.model.bodies import NamedFile
from idkmesh_ledger.core.model.cohort import Cohort, get_cohort
from idkmesh_ledger.core.model.definition import amendable_digests, amendable_files
from idkmesh_ledger.core.model.manifests import Files
from idkmesh_ledger.core.model.track import track_with
from idkmesh_ledger.core.paths import is_safe_relative
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.readers.cohort_file import files_under
from idkmesh_ledger.readers.paths import resolve_inside
from idkmesh_ledger.readers.settings import parse_settings
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.store.files import read_bytes
from idkmesh_ledger.store.objects import Blob
from idkmesh_ledger.user.places import StrPath
from idkmesh_ledger.write import home
from idkmesh_ledger.write.secrets import opening_of, secret_for
from idkmesh_ledger.write.session import Session

_MAX_COMPARED_BYTES = 256 * 2**20
_MAX_SHOWN_BYTES = 8 * 2**20
_MAX_DIFF_LINES = 60


@dataclass(frozen=True)
class Difference:
    """A working file that is not as it was frozen."""

    path: str
    kind: str  # "changed", "line-endings", "missing" or "added"
    diff: list[str]  # unified; none for large, binary or sealed files


@dataclass(frozen=True)
class Comparison:
    """How a cohort's working files compare with the frozen ones. `same` counts the equal ones."""

    ok: bool
    cohort: str
    root: str
    same: int
    differences: list[Difference]
    unchecked: list[str]  # sealed, and the secret or the file is not on this machine


def root_of(session: Session, cohort: Cohort, given: StrPath | None) -> Path:
    """The folder of a cohort's working files: as given, else as recorded, else as remembered."""
    recorded = cohort.definition.body.get("root", "")
    if given:
        return Path(given)
    if session.folder and (recorded == "." or is_safe_relative(recorded)):
        return session.folder.parent / str(recorded)
    return Path(home.read_settings(cohort.chain.id).get("roots", {}).get(cohort.id, "."))


def _with_unix_line_ends(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _difference(
    path: str, read_frozen: Callable[[], bytes], file: Path, *, shown: bool
) -> Difference:
    import difflib

    if file.stat().st_size > _MAX_COMPARED_BYTES:
        return Difference(path, "changed", [])
    old, new = _with_unix_line_ends(read_frozen()), _with_unix_line_ends(read_bytes(file))
    if b"\0" in old or b"\0" in new:  # in a binary file, a changed line end is damage
        return Difference(path, "changed", [])
    if old == new:
        return Difference(path, "line-endings", [])
    if not shown or max(len(old), len(new)) > _MAX_SHOWN_BYTES:
        return Difference(path, "changed", [])
    before, after = (data.decode(errors="replace").split("\n") for data in (old, new))
    diff = list(difflib.unified_diff(before, after, "frozen", "working", n=1, lineterm=""))
    if len(diff) > _MAX_DIFF_LINES:
        diff[_MAX_DIFF_LINES:] = [f"... and {len(diff) - _MAX_DIFF_LINES:,} more lines"]
    return Difference(path, "changed", diff)


def _has_frozen_settings(cohort: Cohort, file: Path) -> bool:
    """Whether a cohort file has the settings that were frozen, or those of an amendment.

    Its comments are not frozen, and nor is an IDKMesh task's evidence.
    """
    try:
        settings = parse_settings(read_bytes(file), file.name)
        if cohort.is_mesh:
            return definition_digest(settings) == cohort.definition.digest
        sources = {cohort.definition.body["source"]}
        sources.update(amendment.terms["source"] for amendment in cohort.amendments.read())
        recorded_files = map(cohort.chain.holdings.read, sources)
        return any(settings == parse_settings(data, file.name) for data in recorded_files)
    except (InputError, KeyError, TypeError):
        return False


def _amended_key_file(cohort: Cohort, root: Path) -> Files:
    """The working key file with its digest, if an amendment recorded it as it now is."""
    amendments = cohort.amendments.read()
    digests = [amended.terms["key_file"] for amended in amendments if "key_file" in amended.terms]
    if not digests:
        return {}
    path = cohort.definition.inputs["key"]
    if not os.path.isfile(root / path):
        return {}
    digest = Blob.of_file(root / path).digest
    return {path: digest} if digest in digests else {}


def amendable_paths(cohort: Cohort) -> set[str]:
    """Every path that the cohort's protocol or runner has had."""
    amendments = cohort.amendments.read()
    versions = (terms for each in amendments for terms in (each.replaced, each.terms))
    return {
        path for terms in (cohort.definition.terms, *versions) for path in amendable_digests(terms)
    }


def working_versions(cohort: Cohort, root: Path) -> dict[str, NamedFile]:
    """The recorded versions to compare the working files with, under "protocol" and "runner".

    Each is the governing or later version that the working file equals, or else the latest.
    """
    recorded = [cohort.definition.terms, *(late.terms for late in late_amendments(cohort))]
    chosen = {}
    for name, latest in amendable_files(recorded[-1]).items():
        versions = filter(None, (amendable_files(terms).get(name) for terms in recorded))
        chosen[name] = next((each for each in versions if _is_there(each, root)), latest)
    return chosen


def _is_there(version: NamedFile, root: Path) -> bool:
    file = root / version["path"]
    return os.path.isfile(file) and Blob.of_file(file).digest == version["object"]


def _added_files(cohort: Cohort, root: Path, frozen: Files) -> Iterator[Difference]:
    """The files that have appeared in the folders that the cohort froze."""
    for folder in cohort.definition.inputs.get("folders", ()):
        if os.path.isdir(root / folder):
            present = files_under(root, folder, cohort.id)
            added = present.keys() - frozen.keys() - set(cohort.definition.sealed_paths)
            added -= amendable_paths(cohort)
            yield from (Difference(path, "added", []) for path in sorted(added))


def compare(
    session: Session, chain: Chain, cohort_id: str, given: StrPath | None, arm: str | None = None
) -> Comparison:
    """Compare the working files with a cohort's frozen ones, and with those of a later `arm`."""
    cohort = get_cohort(chain, cohort_id)
    definition = cohort.definition
    root = root_of(session, cohort, given)

    frozen = dict(definition.files)
    frozen.update(
        (each["path"], each["object"]) for each in working_versions(cohort, root).values()
    )
    if joining := track_with(cohort, arm).joining:
        frozen.update(joining.files)
    sealed_objects: dict[str, bytes] = {}
    if cohort.is_sealed:
        secret = secret_for(chain.id, cohort_id)
        if secret.exists:
            frozen.update(opening_of(cohort, secret)["files"])
            sealed_objects = secret.objects
    cohort_file = definition.body.get("file")
    if "source" not in definition.body or cohort_file in frozen:
        cohort_file = None  # it was not stored, or must be the same to the byte
    if cohort_file and os.path.lexists(root / cohort_file):
        frozen[cohort_file] = definition.body["source"]
    frozen.update(_amended_key_file(cohort, root))

    def read_frozen(digest: str) -> bytes:
        return sealed_objects[digest] if digest in sealed_objects else chain.holdings.read(digest)

    unchecked = [
        path
        for path in definition.sealed_paths
        if path not in frozen or not os.path.lexists(root / path)
    ]
    same = 0
    differences = []
    for path, digest in sorted(frozen.items()):
        if path in unchecked or path in definition.inputs.get("in_memory", ()):
            continue
        if not os.path.isfile(root / path):
            differences.append(Difference(path, "missing", []))
            continue
        file = resolve_inside(root, path, cohort_id)
        has_same_bytes = Blob.of_file(file).digest == digest
        if has_same_bytes or (path == cohort_file and _has_frozen_settings(cohort, file)):
            same += 1
            continue
        is_open = digest not in sealed_objects
        differences.append(_difference(path, partial(read_frozen, digest), file, shown=is_open))
    differences += _added_files(cohort, root, frozen)
    return Comparison(not differences, cohort_id, str(root), same, differences, unchecked)


def check(
    session: Session, cohort_id: str, root: StrPath | None, arm: str | None = None
) -> Comparison:
    """`compare`, with the ledger as it now stands."""
    return session.read(lambda chain: compare(session, chain, cohort_id, root, arm))
