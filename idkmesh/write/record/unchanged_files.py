"""Before and after a run: are the working files the frozen ones, and is it of the runner?"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from idkmesh_ledger.core.model.cohort import Cohort, get_cohort
from idkmesh_ledger.ledger.format.findings import refuse
from idkmesh_ledger.messages import some
from idkmesh_ledger.user.places import StrPath
from idkmesh_ledger.write.record.naming_code import names_file
from idkmesh_ledger.write.session import Session
from idkmesh_ledger.write.working_files import Comparison, check, working_versions


def _with_other_line_endings(comparison: Comparison) -> list[str]:
    return [file.path for file in comparison.differences if file.kind == "line-endings"]


def changes_in(comparison: Comparison, excused: Sequence[str]) -> str | None:
    """The files that differ, in words. `excused` files may differ in their line endings."""
    ignored = set(excused).intersection(_with_other_line_endings(comparison))
    changed = [file for file in comparison.differences if file.path not in ignored]
    listed = some(f"{file.path} ({file.kind})" for file in changed)
    return f"{listed} under {comparison.root}" if listed else None


def _apart_from(cohort: Cohort, comparison: Comparison, name: str) -> Comparison:
    """The comparison, less any difference in the protocol or in the runner, as `name` says."""
    file = working_versions(cohort, Path(comparison.root)).get(name)
    others = [each for each in comparison.differences if not file or each.path != file["path"]]
    return replace(comparison, differences=others)


def check_but_protocol(
    session: Session, cohort_id: str, root: StrPath | None, arm: str | None
) -> Comparison:
    """Compare the working files with the frozen ones, but only warn of an edited protocol.

    The protocol has no part in the work, and its log may grow.
    """
    whole = check(session, cohort_id, root, arm)
    rest = session.read(lambda chain: _apart_from(get_cohort(chain, cohort_id), whole, "protocol"))
    for edited in (each for each in whole.differences if each not in rest.differences):
        session.warn(
            f"{edited.path} is not as the ledger has it. `append amendment {cohort_id} --reason "
            "TEXT` puts an edit on the record"
        )
    return rest


def runner_named(session: Session, comparison: Comparison, command: Sequence[str]) -> str | None:
    """The digest of the cohort's runner, if this run is of it. Else the user is warned."""
    root, cohort_id = Path(comparison.root), comparison.cohort
    versions = session.read(lambda chain: working_versions(get_cohort(chain, cohort_id), root))
    runner = versions.get("runner")
    if runner is None:
        return None
    if names_file(command, root / runner["path"]):
        return runner["object"]
    warning = (
        f"this run does not name {runner['path']}, the runner of {cohort_id}. Other code gives the "
        "claim the grave caution runner-changed"
    )
    session.caution([warning])
    return None


def require_frozen_files(
    cohort: Cohort, comparison: Comparison, any_line_endings: bool
) -> list[str]:
    """Refuse changed working files. Returns those that are let by with other line endings."""
    comparison = _apart_from(cohort, comparison, "protocol")
    converted = _with_other_line_endings(comparison)
    if changed := changes_in(comparison, converted if any_line_endings else ()):
        remedy = "restore them, or give their folder with --root"
        if not _apart_from(cohort, comparison, "runner").differences:
            remedy = f"record the edit with `append amendment {comparison.cohort} --reason TEXT`"
        if len(converted) == len(comparison.differences):
            remedy = "to run on them as they are, on the record, pass --any-line-endings"
        raise refuse(
            "already-frozen",
            f"the working files are not the frozen ones: {changed}. `check {comparison.cohort}` "
            f"shows the difference; {remedy}",
        )
    return converted
