"""An import of outcomes: read, check, score, and then commit all or nothing."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import replace
from functools import partial

from idkmesh_ledger.advice import understood
from idkmesh_ledger.advice.older_rules import misread_rows
from idkmesh_ledger.core.criteria.shape import TEXT
from idkmesh_ledger.core.evaluators.registry import evaluator_of
from idkmesh_ledger.core.model.bodies import Delivery
from idkmesh_ledger.core.model.cohort import Cohort, get_cohort
from idkmesh_ledger.core.model.manifests import Source, SourceOptions
from idkmesh_ledger.core.model.outcome import payload_of
from idkmesh_ledger.core.model.track import Track, frozen_track, track_with
from idkmesh_ledger.core.rules.result_files import varied_settings
from idkmesh_ledger.core.verdicts.compiling import criterion_of
from idkmesh_ledger.ledger.format.findings import needs_upgrade, refuse
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.write.batch import Batch
from idkmesh_ledger.readers.content import Content, Sealed, every_arm, frozen_view
from idkmesh_ledger.readers.given_rows import rows_in
from idkmesh_ledger.readers.results import chosen_columns, read_rows
from idkmesh_ledger.readers.rows import (
    IN_MEMORY,
    MismatchError,
    Options,
    Results,
    noted,
    recorded_columns,
)
from idkmesh_ledger.readers.tables.names import CLASS_NAMES
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.store.objects import Blob
from idkmesh_ledger.user.arguments import Rows
from idkmesh_ledger.write.receipts import OutcomeReceipt
from idkmesh_ledger.write.record.checking import ImportCheck
from idkmesh_ledger.write.record.committing import Committer, Keeping
from idkmesh_ledger.write.record.compressing import MIN_COMPRESSED_BYTES, FileCompression
from idkmesh_ledger.write.record.imported import Imported
from idkmesh_ledger.write.record.reading import read_file, without_companions
from idkmesh_ledger.write.record.sources import ResultFile, dated, early_warning
from idkmesh_ledger.write.record.undrawn import drawn_rows
from idkmesh_ledger.write.session import Session

_MAX_REMEDIES = 3  # the receipt has them all


class Recorder:
    """One import. The slow steps come before `commit`, so that other writers need not wait."""

    def __init__(
        self, session: Session, cohort_id: str, run: str | None, detach: bool, arm: str | None
    ) -> None:
        self._session, self._id, self._run = session, cohort_id, run
        self._imports: list[Imported] = []
        self._may_leak = False
        session.log.recall(
            lambda chain: self._read_terms(get_cohort(chain, cohort_id), detach, arm)
        )

    def _read_terms(self, cohort: Cohort, detach: bool, arm: str | None) -> None:
        """Take from the ledger what the later steps need, so that they hold none of its pages."""
        self._freeze, self._is_sealed = cohort.freeze.id, cohort.is_sealed
        if cohort.is_mesh:
            raise InputError(f"{cohort.id} takes ResultManifests and patches, not rows")
        cohort.require_drawn("outcome")
        self._has_sample = cohort.has_sample
        evaluator = evaluator_of(cohort)
        self._needs_script = evaluator.runs_script and not evaluator.awaits_reveal(cohort)
        self._keeping = Keeping(cohort, detach)
        self._content = Content(cohort, _secret_of_items(cohort))
        self._frozen = frozen_view(track_with(cohort, arm), self._content)
        if cohort.version.has_later_arms:
            arms = partial(self._session.read, lambda now: every_arm(get_cohort(now, self._id)))
            self._frozen = replace(self._frozen, every_arm=arms)
        has_texts = TEXT in self._frozen.values.values()
        criterion = criterion_of(frozen_track(cohort)) if has_texts else None
        self._check = ImportCheck(self._frozen, self._content, cohort.items.count, criterion)

    def _tracks(self, chain: Chain, arms: Iterable[str]) -> list[Track]:
        """The tracks that have these arms, the last to start first."""
        cohort = get_cohort(chain, self._id)
        tracks = dict.fromkeys(track_with(cohort, arm) for arm in arms)
        return sorted(tracks, key=lambda track: -track.start.time) or [frozen_track(cohort)]

    # Read.

    def add_rows(self, given: Rows, options: Options) -> None:
        """Read rows that a program holds in memory."""
        rows = rows_in(given, self._frozen, options)
        columns: list[str] = []
        if options.columns:
            rows = list(rows)
            columns = list(dict.fromkeys(str(name) for row in rows for name in row))
            columns = [name for name in columns if name != CLASS_NAMES]
        try:
            results = read_rows(rows, self._frozen, options)
            outcomes = results.rows
            cautions = self._check.rows("the rows", outcomes, options)
            self._check.warnings += misread_rows(given, outcomes, self._frozen, options)
        except MismatchError as error:
            raise refuse("unknown-slot", str(error)) from None
        results = replace(results, cautions=cautions, columns=columns)
        imported = self._imported("the rows", results, options)
        if options.columns:
            options = replace(options, columns=chosen_columns(self._frozen, options.columns))
        manifest = self._manifest("the rows", results, options)
        if "columns" in manifest:
            manifest["options"] = SourceOptions(columns=dict(options.columns))
        if manifest.keys() > {"name", "format"}:  # else there is nothing to say of them
            imported.manifest = manifest
        self._imports.append(imported)

    def add_files(self, files: Sequence[ResultFile], options: Options, closing: ExitStack) -> None:
        """Read result files, each with its companions. `closing` must outlast the commit."""
        may_compress = self._frozen.version.has_compression and not self._is_sealed
        for file in without_companions(files, self._frozen.rules):
            compression = None
            if may_compress and file.blob.size > MIN_COMPRESSED_BYTES:
                compression = FileCompression(file.blob)
                closing.callback(compression.close)
            with self._search_beside(file):
                imported = self._read_file(file, options)
            if compression and (blob := compression.result()):
                imported.compressed = blob
                self._session.leaks.pass_over(blob.digest)
            self._imports.append(imported)

    def _search_beside(self, file: ResultFile) -> AbstractContextManager[None]:
        if self._is_sealed:  # it will not be stored
            return nullcontext()
        variables = self._content.plan.get("env", ())
        return self._session.leaks.searching(file.blob, str(file.path), variables)

    def _read_file(self, file: ResultFile, options: Options) -> Imported:
        name = file.path.name
        results, options, companions = read_file(file, self._frozen, options, self._check)
        for warning in results.warnings:
            self._session.warn(warning)
        for flag in results.flags:
            self._session.warn(f"{name} was {flag} after its run; the claim will say so")
        imported = self._imported(str(file.path), results, options)
        manifest = self._manifest(name, results, options)
        # A result file may hold the items and the right answers, so a sealed cohort keeps none.
        if not self._is_sealed:
            blobs = {other: Blob.of_bytes(data) for other, data in companions.items()}
            manifest["file"] = file.blob.digest
            manifest["companions"] = {other: blob.digest for other, blob in blobs.items()}
            manifest["options"] = _as_recorded(options)
            imported.files = {str(file.path): file.blob}
            imported.files |= {str(file.path.with_name(other)): blobs[other] for other in blobs}
        elif options.columns:
            manifest["options"] = {"columns": dict(options.columns)}

        def with_dates(chain: Chain) -> Source:
            return dated(manifest, self._tracks(chain, imported.arms)[0], file, results.started)

        imported.manifest = self._session.log.recall(with_dates)
        return imported

    def _imported(self, name: str, results: Results, options: Options) -> Imported:
        """The results as an `Imported`, less the rows for items that were not drawn."""
        rows = results.rows
        if self._has_sample:
            rows = self._session.log.recall(
                lambda chain: drawn_rows(get_cohort(chain, self._id), name, results.rows, options)
            )
        imported = Imported(name, rows, options.only_missing, _in_words(results.cautions))
        imported.undrawn = len(results.rows) - len(rows)
        return imported

    def _manifest(self, name: str, results: Results, options: Options) -> Source:
        """What the claim must know of how some rows were read, as far as the rules can say it."""
        version = self._frozen.version
        manifest = (
            noted(name, results)
            if version.notes_cautions
            else Source(name=name, format=results.format)
        )
        if results.flags:
            manifest["flags"] = list(results.flags)
        if version.notes_columns and options.columns and results.columns:
            manifest["columns"] = recorded_columns(results.columns, options)
        if version.notes_columns and options.as_is:
            manifest["as_is"] = True
        return manifest

    # Check.

    def _cautions(self, imported: Imported) -> list[str]:
        """Warnings that the user should hear before this import is permanent."""
        leaks, variables = self._session.leaks, self._content.plan.get("env", ())
        found: list[str] = []
        for path, blob in imported.files.items():
            found += leaks.in_file(blob, path, variables)
        if not imported.files:
            payloads = (payload_of(self._keeping.kept(row)) for row in imported.outcomes)
            found += leaks.in_rows(payloads, imported.name, variables)
        self._may_leak |= bool(found)
        found += imported.cautions
        manifest = imported.manifest
        if manifest is not None and manifest["format"] != IN_MEMORY:
            found += self._session.log.recall(partial(self._cautions_of_file, imported, manifest))
        return found

    def _cautions_of_file(self, imported: Imported, manifest: Source, chain: Chain) -> list[str]:
        tracks = self._tracks(chain, imported.arms)
        found = [f"settings-differ: {detail}" for detail in varied_settings(tracks[0], manifest)]
        for track in tracks:
            found += early_warning(track, imported.name, manifest, self._run)
        return found

    # Commit.

    def commit(self) -> OutcomeReceipt:
        """Check and score what was read, and record it in one commit."""
        cautions = [caution for imported in self._imports for caution in self._cautions(imported)]
        self._session.caution(cautions + self._check.warnings)
        receipt = self._score_and_commit()
        if self._may_leak and self._keeping.needed and not receipt.dry_run:
            for digest in receipt.redactable[:_MAX_REMEDIES]:
                self._session.console.note(
                    f"`append redaction {digest} --reason TEXT` withholds the result file and the "
                    "fields that nothing reads. Answers and errors stay"
                )
        return receipt

    def _score_and_commit(self) -> OutcomeReceipt:
        if not self._needs_script:
            return self._session.commit(self._build)
        from idkmesh_ledger.write.record.grading import Grader  # most imports run no script

        grader = Grader(self._session, self._id, self._content)
        grader.grade(self._imports)
        receipt = self._session.commit(self._build)
        grader.recorded()
        return receipt

    def _build(self, batch: Batch) -> OutcomeReceipt:
        chain, session = batch.chain, self._session
        delivery = Delivery(cohort=self._id, freeze=self._freeze)
        if self._run:
            delivery["run"] = self._run
        committer = Committer(batch, get_cohort(chain, self._id), self._keeping, delivery, session)
        receipt = committer.receipt
        for imported in self._imports:
            if imported.manifest or self._session.dry_run:
                lines = understood.of_rows(imported.name, imported.outcomes, self._frozen)
                receipt.understood += lines
            if imported.manifest:
                receipt.unknown_rows += imported.manifest.get("unknown_rows", 0)
        committer.add(self._imports)
        if receipt.recorded:
            receipt.entry, receipt.seq = chain.head, chain.size - 1
        tracks = self._tracks(chain, (arm for imported in self._imports for arm in imported.arms))
        receipt.missing = sum(track.missing for track in tracks)
        receipt.order, receipt.later_arm = tracks[0].order, tracks[0].later_arm
        return receipt


def _secret_of_items(cohort: Cohort) -> Sealed | None:
    """The cohort's secret, if its items are sealed and this machine has it."""
    if not cohort.items.state.is_sealed:
        return None
    from idkmesh_ledger.write.secrets import secret_for

    secret = secret_for(cohort.chain.id, cohort.id)
    return secret if secret.exists else None


def _in_words(cautions: Iterable[tuple[str, str]]) -> list[str]:
    return [f"{code}: {detail}" for code, detail in cautions]


def _as_recorded(options: Options) -> SourceOptions:
    """The options that `reproduce` needs to read the file again."""
    recorded = SourceOptions(columns=dict(options.columns))
    if options.arm is not None:
        recorded["arm"] = options.arm
    if options.item is not None:
        recorded["item"] = options.item
    if options.repeat is not None:
        recorded["repeat"] = options.repeat
    return recorded


def append_files(
    session: Session,
    cohort_id: str,
    files: Sequence[ResultFile],
    options: Options,
    *,
    run: str | None = None,
    detach: bool = False,
) -> OutcomeReceipt:
    """Record the outcomes in result files, or an IDKMesh cohort's attempts."""
    if _is_mesh(session, cohort_id, options):
        from idkmesh_ledger.write.record.attempts import append_attempts

        return append_attempts(session, cohort_id, files, options, run)
    recorder = Recorder(session, cohort_id, run, detach, options.arm)
    with ExitStack() as closing:
        recorder.add_files(files, options, closing)
        return recorder.commit()


def append_rows(
    session: Session,
    cohort_id: str,
    rows: Rows,
    options: Options,
    *,
    run: str | None = None,
    detach: bool = False,
) -> OutcomeReceipt:
    """Record the outcomes in rows that a program holds in memory."""
    if options.only_missing or options.only_known:
        session.log.recall(lambda chain: require_options(get_cohort(chain, cohort_id), options))
    recorder = Recorder(session, cohort_id, run, detach, options.arm)
    recorder.add_rows(rows, options)
    return recorder.commit()


def require_options(cohort: Cohort, options: Options) -> None:
    """Refuse an option that this cohort cannot take."""
    if options.only_missing and cohort.is_mesh:
        raise InputError(f"{cohort.id} takes any number of attempts. Leave --only-missing out")
    if options.only_missing and not cohort.version.notes_cautions:
        raise needs_upgrade("--only-missing", cohort.version.number)
    if options.only_known and cohort.is_mesh:
        raise InputError(f"{cohort.id} takes attempts, and no rows. Leave --only-known out")
    if options.only_known and not cohort.version.counts_unknown_rows:
        raise needs_upgrade("--only-known", cohort.version.number)


def _is_mesh(session: Session, cohort_id: str, options: Options) -> bool:
    def check_cohort(chain: Chain) -> bool:
        cohort = get_cohort(chain, cohort_id)
        require_options(cohort, options)
        return bool(cohort.freeze) and cohort.is_mesh

    return session.log.recall(check_cohort)
