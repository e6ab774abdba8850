"""`append arm` and `append withdrawal`."""

import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

from idkmesh_ledger.core.model.bodies import ArmBody, WithdrawalBody
from idkmesh_ledger.core.model.cohort import get_cohort
from idkmesh_ledger.core.model.track import Track, find_later_track, named_track
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.write.batch import Batch
from idkmesh_ledger.readers.cohort_file import files_under, plain_path
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.store.objects import Blob
from idkmesh_ledger.user.arm_names import require_arm_names
from idkmesh_ledger.user.places import StrPath, path_from
from idkmesh_ledger.write.receipts import ArmReceipt, Receipt
from idkmesh_ledger.write.secrets import secret_for
from idkmesh_ledger.write.session import Session, naming, required_text
from idkmesh_ledger.write.working_files import root_of


class NewArm(NamedTuple):
    """What an announcement says."""

    name: str
    model: str | None
    paths: Sequence[StrPath]  # of its own files
    baseline: str | None
    commit: str | None = None


def _own_files(
    session: Session, chain: Chain, cohort_id: str, paths: Sequence[StrPath], root: StrPath | None
) -> dict[str, Blob]:
    """The files that the arm brings, by their path from the cohort's root. Refuses a sealed one."""
    cohort = get_cohort(chain, cohort_id)
    folder = root_of(session, cohort, root)
    blobs: dict[str, Blob] = {}
    for path in paths:
        relative = path_from(os.path.realpath(folder), os.path.realpath(path))
        files = files_under(folder, plain_path(folder, relative, "--file"), "--file")
        blobs.update((name, Blob.of_file(file)) for name, file in files.items())
    if blobs and cohort.is_sealed:
        secret = secret_for(chain.id, cohort_id)
        for name, blob in blobs.items():
            if blob.digest in secret.objects:
                raise InputError(f"{name} is sealed, or a copy of what is; leave it out of --file")
    return blobs


def append_arm(
    session: Session,
    cohort_id: str,
    arm: NewArm,
    root: StrPath | None,
    vet: Callable[[Track, ArmBody, bool], None] | None = None,
) -> ArmReceipt:
    """Announce a later arm of a frozen cohort, and freeze its own files with it.

    `vet` may refuse the commit. It gets the arm's track, the body, and whether the arm is new.
    """
    require_arm_names(arm.name, arm.model)
    files = session.read(lambda chain: _own_files(session, chain, cohort_id, arm.paths, root))
    env = session.read(lambda chain: get_cohort(chain, cohort_id).plan.get("env", ()))
    leaks = [leak for path in files for leak in session.leaks.in_file(files[path], path, env)]
    session.caution(leaks)

    def build(batch: Batch) -> ArmReceipt:
        cohort = get_cohort(batch.chain, cohort_id)
        body = ArmBody(cohort=cohort_id, freeze=cohort.freeze.id, arm=arm.name)
        if arm.model is not None:
            body["model"] = arm.model
        if arm.baseline is not None:
            body["baseline"] = required_text(arm.baseline, "the baseline")
        if arm.commit is not None:
            body["commit"] = arm.commit
        if files:
            digests = {path: batch.put(blob) for path, blob in files.items()}
            body["files"] = batch.put_manifest(digests)
        receipt = ArmReceipt(cohort=cohort_id, arm=arm.name)
        known = find_later_track(cohort, arm.name)
        if known and vet:
            vet(known, body, False)
        elif not (known and known.joining and known.joining.body == body):
            naming(receipt, batch.add("arm", body))
            if vet:
                vet(named_track(cohort, arm.name), body, True)
        return receipt

    return session.commit(build)


def withdraw(session: Session, cohort_id: str, arm: str, reason: str) -> Receipt:
    """Mark a later arm that has no outcome as withdrawn, unless it is so for this reason."""
    required_text(reason, "the reason")

    def build(batch: Batch) -> Receipt:
        cohort = get_cohort(batch.chain, cohort_id)
        if named_track(cohort, arm).state.withdrawn == reason:
            return Receipt(cohort=cohort_id)
        body = WithdrawalBody(cohort=cohort_id, freeze=cohort.freeze.id, arm=arm, reason=reason)
        return naming(Receipt(cohort=cohort_id), batch.add("withdrawal", body))

    return session.commit(build)
