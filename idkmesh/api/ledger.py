"""The verbs on an open ledger. Each imports its own module, to keep every command's start quick."""

import os
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from idkmesh_ledger.core.model.cohort import cohort_ids
from idkmesh_ledger.store.errors import InputError, LedgerError
from idkmesh_ledger.user.arguments import Rows, several, type_checked
from idkmesh_ledger.user.console import Console
from idkmesh_ledger.user.flags import naming_arguments_in
from idkmesh_ledger.user.places import FOLDER, StrPath, find_place, named_place
from idkmesh_ledger.write import home
from idkmesh_ledger.write.receipts import (
    AmendmentReceipt,
    ArmReceipt,
    CalibrationReceipt,
    CohortReceipt,
    DrawReceipt,
    ForkReceipt,
    GateReceipt,
    OutcomeReceipt,
    Receipt,
    StandingsReceipt,
    SubmissionReceipt,
    VerdictReceipt,
)
from idkmesh_ledger.write.session import Session

if TYPE_CHECKING:
    from idkmesh_ledger.audit.entry_output import LoggedEntry, ShownEntry
    from idkmesh_ledger.audit.table.selection import Selection
    from idkmesh_ledger.write.keys import ListedKey
    from idkmesh_ledger.write.record.running import Run
    from idkmesh_ledger.write.record.taking import TakenFile
    from idkmesh_ledger.write.status import Status
    from idkmesh_ledger.write.working_files import Comparison


@type_checked
def init(
    place: StrPath | None = None,
    *,
    origin: str | None = None,
    key: StrPath | None = None,
    dry_run: bool = False,
    console: Console | None = None,
    exist_ok: bool = False,
) -> Receipt:
    """Start a ledger, by default in ./idkmesh.ledger. With no key named, one is made.

    With `exist_ok`, one that is there and has this key and origin is left as it is.
    """
    from idkmesh_ledger.write import keys

    session = Session(named_place(place) or FOLDER, key, dry_run, console or Console())
    try:
        return keys.init(session, origin, exist_ok)
    finally:
        session.log.close()


def _close_quietly(session: Session) -> None:
    with suppress(LedgerError):
        session.close()


class Ledger:
    """An open ledger. Every writing verb is one commit: durable when it returns, or not at all.

    Close it, or use `with`, so that the checkpoint covers the last second's entries.
    """

    @type_checked
    def __init__(
        self,
        place: StrPath | None = None,
        *,
        key: StrPath | None = None,
        dry_run: bool = False,
        console: Console | None = None,
    ) -> None:
        self._session = Session(find_place(place), key, dry_run, console or Console())
        self.place = self._session.place
        self._closer = weakref.finalize(self, _close_quietly, self._session)

    def close(self) -> None:
        """Bring the checkpoint up to date, and let go of the ledger. Closing again does nothing."""
        if self._closer.detach():
            self._session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _begin(self) -> Session:
        if not self._closer.alive:
            raise InputError(f"this Ledger was closed; open {self.place} again")
        return self._session.begin()

    @staticmethod
    def _anchor_after(
        session: Session, receipt: AmendmentReceipt | ArmReceipt | CohortReceipt | VerdictReceipt
    ) -> None:
        """Ask the remembered authority and witnesses, if any, and put the anchor on the receipt."""
        if receipt.written and not session.dry_run:
            settings = home.read_settings(session.read(lambda chain: chain.id))
            if "tsa" in settings or "policy" in settings:
                from idkmesh_ledger.write.anchor.parties import anchor_if_configured

                receipt.anchor = anchor_if_configured(session)
                receipt.size, receipt.head = session.read(lambda chain: (chain.size, chain.head))

    def _refuse_swapped(self, cohort: str, files: Sequence[StrPath]) -> None:
        """Refuse a file in the cohort's place, when one of the `files` is a cohort's id."""
        if os.path.isfile(cohort):
            known = self._begin().read(cohort_ids)
            meant = [os.fspath(file) for file in files if os.fspath(file) in known]
            if meant and cohort not in known:
                raise InputError(
                    f"the arguments are swapped: give the cohort {meant[0]} first, then {cohort}"
                )

    @type_checked
    def append_cohort(
        self, file: StrPath | Mapping[str, Any], *, root: StrPath | None = None
    ) -> CohortReceipt:
        """Record a draft from a cohort file, or import an IDKMesh cohort.json with its history."""
        from idkmesh_ledger.write.define import freezing

        return freezing.append_cohort(self._begin(), file, root)

    @type_checked
    def append_plan(self, file: StrPath, *, cohort: str | None = None) -> Receipt:
        """Record an IDKMesh EvaluatorPlan. That opens a hidden one."""
        from idkmesh_ledger.write.define import freezing

        return freezing.append_plan(self._begin(), file, cohort)

    @type_checked
    def calibrate(
        self,
        cohort: str,
        examples: StrPath | None = None,
        *,
        retract: Mapping[str, str] | None = None,
    ) -> CalibrationReceipt:
        """Run the evaluator on new and earlier examples. `retract` maps example ids to reasons."""
        from idkmesh_ledger.write.define import calibrating

        self._refuse_swapped(cohort, [examples] if examples else [])
        return calibrating.calibrate(self._begin(), cohort, examples, retract)

    @type_checked
    def freeze(
        self,
        cohort: StrPath | Mapping[str, Any],
        *,
        root: StrPath | None = None,
        supersedes: Sequence[str] | str = (),
        seen: Sequence[str] | str = (),
        uncalibrated: str | None = None,
        retrospective: bool = False,
    ) -> CohortReceipt:
        """Freeze a draft by its id; or append, calibrate and freeze a file or a dict at once."""
        from idkmesh_ledger.write.define import freezing

        terms = freezing.Terms(several(supersedes), several(seen), uncalibrated, retrospective)
        session = self._begin()
        receipt = freezing.freeze(session, cohort, root, terms)
        self._anchor_after(session, receipt)
        return receipt

    @type_checked
    def append_amendment(
        self, cohort: str, file: StrPath | None = None, *, reason: str, root: StrPath | None = None
    ) -> AmendmentReceipt:
        """Record the edited cohort file. It governs only if no run or outcome came before it."""
        from idkmesh_ledger.write.define import amending

        session = self._begin()
        receipt = amending.amend(session, cohort, file, root, reason)
        self._anchor_after(session, receipt)
        return receipt

    @type_checked
    def append_draw(
        self,
        cohort: str,
        *,
        relay: Sequence[str] | str = (),
        signature: str | None = None,
        timeout: int = 900,
        output: StrPath | None = None,
    ) -> DrawReceipt:
        """Record the beacon's round that the terms name, waiting up to `timeout` seconds for it.

        `relay` is an address, several, or "drand". A cohort that is drawn already needs neither.
        """
        from idkmesh_ledger.write.record import drawing

        return drawing.append_draw(
            self._begin(), cohort, several(relay), signature, timeout, output
        )

    @type_checked
    def append_arm(
        self,
        cohort: str,
        name: str,
        *,
        model: str | None = None,
        files: Sequence[StrPath] | StrPath = (),
        root: StrPath | None = None,
        baseline: str | None = None,
    ) -> ArmReceipt:
        """Announce a later arm before it runs, and freeze any files of its own."""
        from idkmesh_ledger.write.record import joining

        session = self._begin()
        arm = joining.NewArm(name, model, several(files), baseline)
        receipt = joining.append_arm(session, cohort, arm, root)
        self._anchor_after(session, receipt)
        return receipt

    @type_checked
    def append_withdrawal(self, cohort: str, arm: str, *, reason: str) -> Receipt:
        """Mark a later arm that has no outcome as withdrawn. It stays listed."""
        from idkmesh_ledger.write.record import joining

        return joining.withdraw(self._begin(), cohort, arm, reason)

    @type_checked
    def gate(
        self,
        cohort: str,
        *,
        arm: str,
        command: Sequence[str] | str,
        collect: Sequence[StrPath] | StrPath = (),
        baseline: str | None = None,
        model: str | None = None,
        files: Sequence[StrPath] | StrPath = (),
        root: StrPath | None = None,
        format: str | None = None,
        columns: Mapping[str, str] | None = None,
        detach: bool = False,
        as_is: bool = False,
        work: Callable[["Run"], int | None] | None = None,
    ) -> GateReceipt:
        """Announce a later arm, start `command`, record it and conclude it; or go on with that.

        Look at the receipt's `passed`: a FAIL raises nothing. With `work`, that function does the
        run and may give an exit code, and `command` only describes it.
        """
        from idkmesh_ledger.readers.rows import Options
        from idkmesh_ledger.write.record import gating, joining

        session, words = self._begin(), several(command)
        trial = gating.Trial(
            cohort,
            joining.NewArm(arm, model, several(files), baseline),
            words,
            [os.fspath(pattern) for pattern in several(collect)],
            Options(format, arm, columns=columns or {}, only_missing=True, as_is=as_is),
            root,
            detach,
        )
        anchor = partial(self._anchor_after, session)
        return gating.Gate(session, trial, work or gating.as_program(words), anchor).call()

    @type_checked
    def append_outcome(
        self,
        cohort: str,
        files: Sequence[StrPath] | StrPath,
        *,
        arm: str | None = None,
        item: str | None = None,
        repeat: int | None = None,
        format: str | None = None,
        columns: Mapping[str, str] | None = None,
        detach: bool = False,
        clock_skew: str | None = None,
        only_missing: bool = False,
        only_known: bool = False,
        as_is: bool = False,
    ) -> OutcomeReceipt:
        """Record every outcome in these result files, or none.

        `only_missing` leaves out rows whose slot has another outcome, and records how many.
        `only_known` does the same for rows whose item was not frozen.
        """
        from idkmesh_ledger.readers.rows import Options
        from idkmesh_ledger.write.record import recording, sources

        paths: list[StrPath] = several(files)
        self._refuse_swapped(cohort, paths)
        result_files = [sources.read_result_file(path, clock_skew) for path in paths]
        if not result_files:
            raise InputError("name at least one result file")
        options = Options(
            format,
            arm,
            item,
            repeat,
            columns or {},
            only_missing=only_missing,
            as_is=as_is,
            only_known=only_known,
        )
        return recording.append_files(self._begin(), cohort, result_files, options, detach=detach)

    @type_checked
    def record(
        self,
        cohort: str,
        rows: Rows,
        *,
        arm: str | None = None,
        item: str | None = None,
        repeat: int | None = None,
        columns: Mapping[str, str] | None = None,
        as_is: bool = False,
        detach: bool = False,
        only_missing: bool = False,
        only_known: bool = False,
    ) -> OutcomeReceipt:
        """As `append_outcome`, for a row, rows, a data frame or one column in memory."""
        from idkmesh_ledger.readers.rows import Options
        from idkmesh_ledger.write.record import recording

        options = Options(
            None,
            arm,
            item,
            repeat,
            columns or {},
            only_missing=only_missing,
            as_is=as_is,
            only_known=only_known,
        )
        return recording.append_rows(self._begin(), cohort, rows, options, detach=detach)

    @type_checked
    def run(
        self,
        cohort: str,
        *,
        arm: str | None = None,
        collect: Sequence[StrPath] | StrPath = (),
        command: Sequence[str] | str = (),
        root: StrPath | None = None,
        item: str | None = None,
        repeat: int | None = None,
        format: str | None = None,
        columns: Mapping[str, str] | None = None,
        detach: bool = False,
        clock_skew: str | None = None,
        only_missing: bool = False,
        only_known: bool = False,
        any_line_endings: bool = False,
        as_is: bool = False,
        replay: bool = False,
    ) -> AbstractContextManager["Run"]:
        """Announce a run; on leaving, collect its files and record how it ended.

        `command` only describes the work for the record. The block does it. After the verdict or
        the reveal, `replay` goes through the last run that succeeded again, and writes nothing.
        """
        from idkmesh_ledger.readers.rows import Options
        from idkmesh_ledger.write.record import running

        work = running.run(
            self._begin(),
            cohort,
            command=several(command),
            collect=[os.fspath(pattern) for pattern in several(collect)],
            root=root,
            options=Options(
                format,
                arm,
                item,
                repeat,
                columns or {},
                only_missing=only_missing,
                as_is=as_is,
                only_known=only_known,
            ),
            detach=detach,
            clock_skew=clock_skew,
            any_line_endings=any_line_endings,
            replay=replay,
        )
        return naming_arguments_in(work)

    @type_checked
    def append_submission(
        self, file: StrPath, *, secret: StrPath | None = None, waive: bool = False
    ) -> SubmissionReceipt:
        """Take in the arm that an outsider signed with `submit`.

        `waive` takes one that is past a contest's deadline or daily quota. Its claim says so.
        """
        from idkmesh_ledger.write.record import taking

        return taking.append_submission(self._begin(), file, secret, waive)

    @type_checked
    def append_submissions(
        self,
        files: Sequence[StrPath] | StrPath,
        *,
        secret: StrPath | None = None,
        waive: bool = False,
    ) -> list["TakenFile"]:
        """`append_submission` for each file. One that fails gets an `error`, and stops no other."""
        from idkmesh_ledger.write.record import taking

        append = partial(self.append_submission, secret=secret, waive=waive)
        return list(taking.append_submissions(append, several(files)))

    @type_checked
    def append_standings(
        self, cohort: str, *, secret: StrPath | None = None, skip_unscorable: bool = False
    ) -> StandingsReceipt:
        """Publish each finished arm's score and interval while the key stays sealed."""
        from idkmesh_ledger.write.close import publishing

        return publishing.append_standings(self._begin(), cohort, secret, skip_unscorable)

    @type_checked
    def append_reveal(
        self, cohort: str, *, secret: StrPath | None = None, skip_unscorable: bool = False
    ) -> Receipt:
        """Open what was sealed, and score the outcomes that waited for it."""
        from idkmesh_ledger.write.close import revealing

        return revealing.reveal(self._begin(), cohort, secret, skip_unscorable)

    @type_checked
    def verdict(
        self, cohort: str, *, incomplete: str | None = None, arm: str | None = None
    ) -> VerdictReceipt:
        """Compute the verdict under the frozen criterion, for the cohort or for a later arm."""
        from idkmesh_ledger.write.close import concluding

        session = self._begin()
        receipt = concluding.verdict(session, cohort, incomplete, arm)
        self._anchor_after(session, receipt)
        return receipt

    @type_checked
    def append_burn(self, cohort: str, *, cause: str, reason: str) -> Receipt:
        """Retire a frozen cohort for good. Its outcomes stay."""
        from idkmesh_ledger.write.close import lifecycle

        return lifecycle.burn(self._begin(), cohort, cause, reason)

    @type_checked
    def append_supersession(self, old: str, new: str, *, reason: str) -> Receipt:
        """Record that the cohort `new` replaces the frozen cohort `old`."""
        from idkmesh_ledger.write.close import lifecycle

        return lifecycle.supersede(self._begin(), old, new, reason)

    @type_checked
    def append_disclosure(
        self, cohort: str, text: str, *, item: Sequence[str] | str | None = None, void: bool = False
    ) -> Receipt:
        """Put a defect on the record: one entry for each item, or one about the whole cohort."""
        from idkmesh_ledger.write.close import lifecycle

        items = [] if item is None else several(item)
        return lifecycle.disclose(self._begin(), cohort, text, items, void)

    @type_checked
    def append_redaction(self, digest: str, *, reason: str, with_detached: bool = False) -> Receipt:
        """Withhold and delete an object that no rule reads. Name it by its digest, or by a file.

        A result file and the unread fields of its rows go together; `with_detached` takes their
        detached candidates too. The receipt's warnings say what stays.
        """
        from idkmesh_ledger.audit import browsing
        from idkmesh_ledger.write.close import redacting

        store = self._session.log.store
        digest = self._begin().read(lambda chain: browsing.digest_named(store, chain, digest))
        return redacting.redact(self._begin(), digest, reason, with_detached)

    @type_checked
    def append_upgrade(self) -> Receipt:
        """Move the ledger to the newest rules that this release knows."""
        from idkmesh_ledger.write.close import lifecycle

        return lifecycle.upgrade(self._begin())

    @type_checked
    def anchor(
        self,
        *,
        tsa: str | None = None,
        policy: StrPath | None = None,
        request: StrPath | None = None,
        response: StrPath | None = None,
        cosignatures: Sequence[StrPath] | StrPath = (),
        forget: bool = False,
    ) -> Receipt:
        """Ask an authority and witnesses, or do one of the things that need no network."""
        from idkmesh_ledger.write.anchor import parties, timestamps, witnesses

        session = self._begin()
        files = several(cosignatures)
        names_parties = tsa or (policy and not files)  # with files, a policy only checks them
        chosen = [mode for mode in (names_parties, request, response, files, forget) if mode]
        if len(chosen) > 1:
            raise InputError(
                "give one of --tsa/--policy, --request, --response, --cosignature, --forget"
            )
        if request:
            return timestamps.write_request(session, request)
        if response:
            return timestamps.add_response(session, response)
        if files:
            return witnesses.add_cosignatures(session, files, policy)
        return parties.forget(session) if forget else parties.anchor(session, tsa, policy)

    @type_checked
    def rejoin(self, other: StrPath | None = None) -> ForkReceipt:
        """Keep the entries of a copy that forked; by default, of the branch that git is merging."""
        from idkmesh_ledger.write import rejoining

        return rejoining.rejoin(self._begin(), other)

    @type_checked
    def add_key(
        self, key: StrPath, roles: Sequence[str] | str, *, name: str | None = None
    ) -> Receipt:
        """Let a public key sign in these roles: admin, author or runner."""
        from idkmesh_ledger.write import keys

        return keys.add_key(self._begin(), key, several(roles), name)

    @type_checked
    def set_key_roles(self, key: StrPath, roles: Sequence[str] | str) -> Receipt:
        """Replace the roles of a key, given by its name, fingerprint, .pub file or text."""
        from idkmesh_ledger.write import keys

        return keys.set_roles(self._begin(), key, several(roles))

    @type_checked
    def revoke_key(self, key: StrPath) -> Receipt:
        """Retire a key for good. What it signed before stays valid."""
        from idkmesh_ledger.write import keys

        return keys.set_roles(self._begin(), key, None)

    @type_checked
    def rotate_key(self, new: StrPath, *, old: StrPath | None = None) -> Receipt:
        """Replace one's own key by a private key, or the key `old` by a public one."""
        from idkmesh_ledger.write import keys

        return keys.rotate_key(self._begin(), new, old)

    @type_checked
    def list_keys(self) -> list["ListedKey"]:
        """Every key that the ledger has had, the retired ones too."""
        from idkmesh_ledger.write import keys

        return self._begin().read(keys.list_keys)

    @type_checked
    def check(self, cohort: str, *, root: StrPath | None = None) -> "Comparison":
        """Compare the working files with the frozen ones."""
        from idkmesh_ledger.audit import browsing
        from idkmesh_ledger.write import working_files

        self._begin().read(lambda chain: browsing.named_cohort(chain, cohort))
        return working_files.check(self._begin(), cohort, root)

    @type_checked
    def status(self, cohort: str | None = None, *, missing: bool = False) -> "Status":
        """Where each cohort stands. `missing` adds its `open_slots`."""
        from idkmesh_ledger.write.status import status

        return self._begin().read(lambda chain: status(chain, cohort, missing))

    @type_checked
    def outcomes(
        self, cohort: str, *, arms: Sequence[str] | str = (), where: str | None = None
    ) -> "Selection":
        """Verify the whole ledger, and give what `idkmesh_ledger.outcomes` gives."""
        from idkmesh_ledger.audit.table.selection import select
        from idkmesh_ledger.audit.verification import Request

        session = self._begin()
        request = Request(self.place, console=session.console)
        return select(session.log.store, request, cohort, several(arms), where)

    @type_checked
    def log(
        self, *, cohort: str | None = None, kind: str | None = None, last: int | None = None
    ) -> list["LoggedEntry"]:
        """The entries in order, or only the `last` few, of one cohort or kind if that is given."""
        from idkmesh_ledger.audit import browsing

        store = self._session.log.store
        return self._begin().read(lambda chain: browsing.log(store, chain, cohort, kind, last))

    @type_checked
    def show(self, entry: str | int) -> "ShownEntry":
        """An entry by its seq or id; for a cohort's id, its freeze."""
        from idkmesh_ledger.audit import browsing

        store = self._session.log.store
        return self._begin().read(lambda chain: browsing.show(store, chain, entry))

    @type_checked
    def cat(self, name: str, path: str | None = None) -> Iterator[bytes]:
        """An object by its digest, or a cohort's frozen file. It is checked before any is given."""
        from idkmesh_ledger.audit import browsing

        store = self._session.log.store
        return self._begin().read(lambda chain: browsing.cat(store, chain, name, path))
