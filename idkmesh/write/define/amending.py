"""`append amendment`: from an edited cohort file to the terms that it changes."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, cast

from idkmesh_ledger.audit.observed import Observed, outcomes_in_log
from idkmesh_ledger.core.claims.amended import amendments_of
from idkmesh_ledger.core.evaluators.registry import evaluator_of
from idkmesh_ledger.core.model.bodies import AmendedTerms, AmendmentBody, Payload, Terms
from idkmesh_ledger.core.model.cohort import Cohort, get_cohort
from idkmesh_ledger.core.model.contest import split_of
from idkmesh_ledger.core.model.definition import TERM_NAMES, amendable_digests, terms_in
from idkmesh_ledger.core.model.slots import Slot
from idkmesh_ledger.core.model.track import frozen_track
from idkmesh_ledger.core.rules.amendment import (
    answered_slots,
    has_correctable_sealed_key,
    latest_terms,
    require_sound_terms,
    rescored_items,
    would_govern,
)
from idkmesh_ledger.ledger.format.encoding import decode_records
from idkmesh_ledger.ledger.format.findings import RefusedError, needs_upgrade, refuse
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.write.batch import Batch
from idkmesh_ledger.messages import some
from idkmesh_ledger.readers.cohort_file import check_settings
from idkmesh_ledger.readers.content import Content
from idkmesh_ledger.readers.settings import parse_settings
from idkmesh_ledger.readers.tables.names import loose_name
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.store.files import read_bytes
from idkmesh_ledger.store.objects import digest_of
from idkmesh_ledger.user.places import StrPath
from idkmesh_ledger.write import working_files
from idkmesh_ledger.write.define.freezing import recorded_flaws
from idkmesh_ledger.write.define.table_draft import TableDraft
from idkmesh_ledger.write.receipts import AmendmentReceipt
from idkmesh_ledger.write.rounds import name_round, recorded_timing
from idkmesh_ledger.write.session import Session, naming, required_text
from idkmesh_ledger.write.status import draw_status


def _cannot_change(cohort: Cohort, what: str) -> RefusedError:
    return refuse(
        "already-frozen",
        f"an amendment cannot change {what}. Undo that edit, or `append burn {cohort.id}` and "
        f"freeze a successor with --supersedes {cohort.id}",
    )


def _edited_draft(
    session: Session, cohort: Cohort, file: StrPath | None, root: StrPath | None
) -> TableDraft:
    """The edited file, once it is known to differ only where an amendment may."""
    body = cohort.definition.body
    if cohort.freeze and not cohort.version.has_amendments:
        raise needs_upgrade("an amendment", cohort.version.number)
    if cohort.is_mesh:
        raise _cannot_change(cohort, "an IDKMesh cohort")
    if file is None and "file" not in body:
        raise InputError(f"name the edited cohort file: append amendment {cohort.id} FILE")
    folder = working_files.root_of(session, cohort, root or (file and Path(file).parent))
    path = Path(file) if file else folder / body["file"]
    data = read_bytes(path)
    settings, rules = parse_settings(data, str(path)), cohort.definition.rules
    table = TableDraft(
        path,
        data,
        settings,
        folder,
        rules,
        frozen_plan=cohort.plan,
        terms_rules=cohort.version.number,
    )
    name = "the frozen cohort file"
    frozen = check_settings(parse_settings(cohort.chain.holdings.read(body["source"]), name), name)
    fixed = sorted((frozen.keys() | table.settings.keys()) - {*TERM_NAMES, "draw"})
    if table.body().get("draw") != body.get("draw"):
        raise _cannot_change(cohort, "what [draw] draws")
    if not would_govern(cohort) and table.timing != recorded_timing(cohort):
        raise _cannot_change(cohort, "the round of the draw any more")
    if changed := [name for name in fixed if frozen.get(name) != table.settings.get(name)]:
        raise _cannot_change(cohort, some(changed))
    editable = {body.get("file"), body["inputs"]["key"] if _may_edit_key(cohort) else None}
    editable |= {*working_files.amendable_paths(cohort), *amendable_digests(table.named_files())}
    differences = working_files.compare(session, cohort.chain, cohort.id, folder).differences
    if changed := [differing.path for differing in differences if differing.path not in editable]:
        _require_revealed_key(cohort, changed)
        raise _cannot_change(cohort, some(changed))
    _require_same_items(cohort, table)
    if _may_edit_key(cohort) and table.split != split_of(cohort).read():
        raise _cannot_change(cohort, "the split")
    return table


def _require_revealed_key(cohort: Cohort, changed: list[str]) -> None:
    """Refuse an edit of a sealed key that can be corrected after the reveal, and say so.

    The usual refusal advises a burn, which a wrong answer in the key does not call for.
    """
    is_only_the_key = changed == [cohort.definition.inputs.get("key")]
    is_sealed_key = cohort.is_sealed and changed[0] in cohort.definition.sealed_paths
    will_be_correctable = cohort.version.corrects_revealed_keys and evaluator_of(cohort).holds_key(
        cohort.definition.inputs
    )
    if is_only_the_key and is_sealed_key and will_be_correctable:
        remedy = f"It can be corrected after `append reveal {cohort.id}`"
        raise refuse("already-frozen", f"{some(changed)} is still sealed. {remedy}")


def _may_edit_key(cohort: Cohort) -> bool:
    return "key" in cohort.definition.body or has_correctable_sealed_key(cohort)


def _require_same_items(cohort: Cohort, table: TableDraft) -> None:
    """Refuse an edit outside the key's column, in an items file that is also the key."""
    inputs = cohort.definition.inputs
    is_its_own_key = any(file["path"] == inputs.get("key") for file in inputs["items"])
    if not is_its_own_key or not _may_edit_key(cohort):
        return
    names = {inputs["key_field"]} if "key_field" in inputs else {cohort.plan.get("field", "answer")}
    column = set(map(loose_name, names))

    def without_answer(item: Any) -> Any:
        row = item[2] or {}
        cells = {name: cell for name, cell in row.items() if loose_name(name) not in column}
        return *item[:2], cells

    _, *edited = decode_records([table.all_items])
    if list(map(without_answer, edited)) != list(map(without_answer, Content(cohort).items)):
        raise _cannot_change(cohort, f"the items in {inputs['key']}, other than their answers")


def _terms(batch: Batch, cohort: Cohort, table: TableDraft) -> AmendedTerms:
    terms = terms_in(cast(Terms, table.body()))
    terms["source"] = batch.put(table.source)
    for blob in table.amendable.values():
        batch.put(blob)
    if table.open_key is not None:
        terms["key"] = batch.put(table.open_key)
        path = table.inputs["key"]
        if table.files[path].digest != cohort.definition.files[path]:
            terms["key_file"] = batch.put(table.files[path])
    elif table.key and _may_edit_key(cohort) and digest_of(table.key) != cohort.definition.key:
        terms["key"] = batch.put(table.key)  # it was sealed, has been revealed, and is corrected
        terms["key_file"] = batch.put(table.sealed[table.inputs["key"]])
    return terms


def amend(
    session: Session, cohort_id: str, file: StrPath | None, root: StrPath | None, reason: str
) -> AmendmentReceipt:
    """Record the terms of an edited cohort file, unless the latest amendment has them already."""

    def read_edit(chain: Chain) -> tuple[TableDraft, bool]:
        cohort = get_cohort(chain, cohort_id)
        # The rules keep only a hash of each answer, so a late correction of the key needs the log.
        needs_answers = _may_edit_key(cohort) and frozen_track(cohort).tally.outcomes > 0
        return _edited_draft(session, cohort, file, root), needs_answers

    required_text(reason, "the reason")
    table, needs_answers = session.read(read_edit)
    session.caution(table.leaks(session.leaks))
    recorded = outcomes_in_log(session.log.store, cohort_id)[1] if needs_answers else ()

    def build(batch: Batch) -> AmendmentReceipt:
        cohort = get_cohort(batch.chain, cohort_id)
        receipt = AmendmentReceipt(cohort=cohort_id)
        terms = _terms(batch, cohort, table)
        latest = latest_terms(cohort)
        has_new_timing = table.timing != recorded_timing(cohort)
        if has_new_timing or {**terms, "source": ""} != {**latest, "source": ""}:
            body = AmendmentBody(cohort=cohort_id, freeze=cohort.freeze.id, reason=reason)
            if would_govern(cohort) and (warnings := _warnings(session, cohort, terms)):
                body["warnings"] = warnings
            session.caution(_late_runner(cohort, latest, terms))
            if would_govern(cohort) and cohort.awaits_draw:
                body["round"] = name_round(session, cohort, table.timing)
            if answers := _answers_to_repeat(cohort, terms, recorded):
                body["answers"] = batch.put_manifest(answers)
            naming(receipt, batch.add("amendment", {**body, **terms}))
        elif not cohort.amendments.read():
            raise InputError(f"{table.name} says what was frozen. Edit it first")
        amendment = amendments_of(frozen_track(get_cohort(batch.chain, cohort_id)))[-1]
        receipt.before_outcomes = amendment["before_outcomes"]
        receipt.changed = amendment["changed"]
        receipt.diffs = amendment["diffs"]
        receipt.verdict = amendment["verdict"]
        receipt.draw = draw_status(get_cohort(batch.chain, cohort_id))
        return receipt

    return session.commit(build)


def _late_runner(cohort: Cohort, latest: AmendedTerms, terms: AmendedTerms) -> list[str]:
    """A warning, if these terms change the runner after work began. That may be unintended."""
    runner = cohort.definition.body.get("runner")
    if runner is None or would_govern(cohort):
        return []
    before, after = (
        each["runner"]["object"] if "runner" in each else None for each in (latest, terms)
    )
    if before == after:
        return []
    return [
        f"this changes the runner {runner['path']} after work began. The claim will show the "
        "difference, with the grave caution runner-changed"
    ]


def _warnings(session: Session, cohort: Cohort, terms: AmendedTerms) -> list[str]:
    """The freeze's checks and warnings, for an amendment that takes the freeze's place."""
    require_sound_terms(cohort, terms)
    return recorded_flaws(session, cohort.under(terms), None)


def _answers_to_repeat(
    cohort: Cohort, terms: AmendedTerms, recorded: Iterable[Observed]
) -> list[Payload]:
    """The recorded answers to the items whose key changes, in the slots' order."""
    track = frozen_track(cohort)
    answers: dict[Slot, Payload | None] = dict.fromkeys(
        answered_slots(cohort, rescored_items(cohort, terms))
    )
    if not answers:
        return []
    for outcome in (observed.outcome for observed in recorded if "error" not in observed.body):
        if outcome.arm in track.arms and track.slot_for(outcome) in answers:
            field = cohort.plan["field"]
            answer = Payload(candidate={field: outcome.candidate.get(field)})
            if outcome.values:
                answer["values"] = outcome.values
            answers[track.slot_for(outcome)] = answer
    if None in answers.values():
        raise InputError("more outcomes came in meanwhile; run this again")
    return list(filter(None, answers.values()))
