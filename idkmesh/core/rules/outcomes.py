"""Rules for `run` and `outcome`: each slot is filled once, after the freeze, and for good."""

from collections.abc import Sequence
from itertools import groupby
from math import inf
from operator import itemgetter
from typing import Any, NamedTuple

from blake3 import blake3

from idkmesh_ledger.core.evaluators.base import Evaluator
from idkmesh_ledger.core.evaluators.registry import evaluator_of
from idkmesh_ledger.core.rules.rows import Chunk, arm_number, at_row, slots_of
from idkmesh_ledger.core.rules.sources import note_reading
from idkmesh_ledger.core.state.answers import answer_text
from idkmesh_ledger.core.state.cohort import Cohort, Tally, frozen_cohort
from idkmesh_ledger.core.state.later_arms import frozen_part, get_part, part_of
from idkmesh_ledger.core.state.slots import (
    ASSERTED,
    EMPTY,
    ERRORED,
    GIST_BYTES,
    UNSCORED,
    Recorded,
    content_fingerprint,
)
from idkmesh_ledger.ledger.format.encoding import pack
from idkmesh_ledger.ledger.format.entry import Entry
from idkmesh_ledger.ledger.format.findings import RefusedError, refuse
from idkmesh_ledger.ledger.format.public_keys import fingerprint
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.verify.holdings import ATTACHED
from idkmesh_ledger.ledger.verify.roster import public_key

SHARED = ("cohort", "freeze", "run", "source")  # by the outcomes of one import

_SLOT_AND_TRY = itemgetter("item", "arm", "repeat", "try")

Body = dict[str, Any]
_Said = tuple[Body, int, bytes]  # what it says, how that counts, and its record in a slot


def _runner(cohort: Cohort, signer: bytes) -> str:
    """Who holds the key, if the cohort lets them record."""
    members = cohort.chain.roster.members
    holder = members[signer.hex()]["holder"]
    named = [public_key(text).hex() for text in cohort.definition["body"].get("runners", ())]
    if named and not any(key in members and members[key]["holder"] == holder for key in named):
        detail = f"key {fingerprint(signer)} is not one of the runners that {cohort.id} names"
        raise refuse("unauthorized", detail)
    return holder


def is_same(cohort: Cohort, recorded: Recorded, body: Body) -> bool:
    """Whether an outcome only repeats the recorded one. A computed score follows from the rest."""
    if recorded.content != content_fingerprint(evaluator_of(cohort).as_given(body)):
        return False
    return not evaluator_of(cohort).is_reported or recorded.score == body.get("score", 0.0)


def gist(cohort: Cohort, evaluator: Evaluator, body: Body) -> bytes:
    """An outcome's answer, without what two honest machines would record differently."""
    candidate, fields = body.get("candidate") or {}, evaluator.read_fields(cohort.plan)
    if not fields and (evaluator.is_reported or "answer" in candidate):
        fields = ["answer"]
    if fields := cohort.plan.get("fields", fields):
        answer = (
            [candidate.get(name) for name in fields],
            evaluator.runs_script and body.get("detached"),
        )
    else:
        answer = [candidate], body.get("detached") or body.get("patch") or body.get("manifest")
    said = ["error" in body, *map(answer_text, answer[0]), answer[1], body.get("values")]
    return blake3(pack(said)).digest(GIST_BYTES)


def is_open(cohort: Cohort, tries: Sequence[Recorded]) -> bool:
    """Whether a slot with these tries can take another."""
    return not tries or (tries[-1].kind == ERRORED and len(tries) <= cohort.definition["retries"])


def rescore(cohort: Cohort, amendment: int, slot: int, body: Body) -> None:
    """Note what an answer scores under a key that was corrected too late to count."""
    terms, positions = cohort.pages.get(f"rekeyed/{cohort.number}/{amendment}")
    if str(position := slot // cohort.slots.per_item) in positions:
        score = evaluator_of(cohort).score(cohort.under(terms), position, body.get("candidate", {}))
        cohort.pages.edit(f"rescored/{cohort.number}/{amendment}")[str(slot)] = score


def run(chain: Chain, entry: Entry) -> None:
    body = entry.body
    cohort = frozen_part(chain, entry)
    holder = _runner(cohort, entry.signer)
    if "ends" in body:
        get_part(cohort.whole, body.get("arm"))
        _open_run(cohort, body["ends"], holder)
        if "files" in body:
            for digest in chain.holdings.manifest(body["files"], "files").values():
                chain.holdings.hold(digest, ATTACHED, entry.seq)
        chain.pages.edit(f"runs/{cohort.number}")[body["ends"]]["status"] = body["status"]
        return
    cohort.require_open("run")
    start_run(cohort, entry)


def start_run(cohort: Cohort, entry: Entry) -> None:
    arm, holder = entry.body.get("arm"), _runner(cohort, entry.signer)
    if arm is not None:
        arm_number(cohort, arm)
    started = {"seq": entry.seq, "arm": arm, "holder": holder, "status": None, "recorded": False}
    cohort.pages.edit(f"runs/{cohort.number}")[entry.id] = started
    tally = cohort.edit_tally()
    tally["first"] = tally["first"] or entry.seq
    tally["first_run"] = tally["first_run"] or entry.seq


def note_recorded(cohort: Cohort, body: Body) -> None:
    if not cohort.runs.get(body.get("run", ""), {"recorded": True})["recorded"]:
        cohort.pages.edit(f"runs/{cohort.number}")[body["run"]]["recorded"] = True


def _open_run(cohort: Cohort, run_id: str, holder: str) -> dict[str, Any]:
    started = cohort.runs.get(run_id)
    if started is None or started["status"] is not None:
        raise refuse("malformed", f"{run_id} is not an open run of {cohort.label}")
    if started["holder"] != holder:
        raise refuse("unauthorized", f"the run {run_id} was started by another key")
    return started


class Origin(NamedTuple):
    """What the outcomes of one import have in common, checked once for all of them."""

    cohort: Cohort
    evaluator: Evaluator
    tally: Tally
    arm: str | None  # the one that its run is for
    is_by_other: bool
    mapped: dict[str, bool] | None  # the cohort's sources that --map read, if this is one


def origin_of(chain: Chain, entry: Entry) -> Origin:
    body = entry.body
    cohort = frozen_part(chain, entry)
    holder = _runner(cohort, entry.signer)
    cohort.require_open("outcome")
    arm = _open_run(cohort, body["run"], holder)["arm"] if "run" in body else None
    note_recorded(cohort, body)
    mapped = _note_source(cohort, body, entry.seq) if "source" in body else None
    return Origin(
        cohort,
        evaluator_of(cohort),
        cohort.edit_tally(),
        arm,
        holder != cohort.freeze["holder"],
        mapped,
    )


def outcome(chain: Chain, *run: Entry) -> None:
    """For entries that agree in the SHARED fields."""
    cohort, origins = frozen_cohort(chain, run[0]), dict[Cohort, Origin]()
    parts = {arm: part_of(cohort, arm) for arm in {entry.body["arm"] for entry in run}}
    for part, own in groupby(run, lambda entry: parts[entry.body["arm"]]):
        entries = list(own)
        if part not in origins:
            origins[part] = origin_of(chain, entries[0])
        fill(origins[part], entries)


def fill(origin: Origin, entries: Sequence[Entry]) -> None:
    bodies = [entry.body for entry in entries]
    items, arms, repeats, tries = zip(*map(_SLOT_AND_TRY, bodies), strict=True)
    chunk = Chunk(items, arms, list(map(int, repeats)), tries, range(len(bodies)), bodies)
    fill_slots(origin, chunk, entries)


def fill_slots(origin: Origin, chunk: Chunk, carriers: Sequence[Entry]) -> None:
    """The rule for every outcome. `carriers` has the entry of each member of `said`."""
    cohort, evaluator, tally, run_arm, is_by_other, _ = origin
    slots, is_mesh, rekeyed = cohort.slots, cohort.is_mesh, cohort.record["rekeyed"]
    wanted = slots_of(cohort, chunk.items, chunk.arms, chunk.repeats)
    known: list[_Said | None] = [None] * len(chunk.said)
    kinds, unfilling, row = [0] * (UNSCORED + 1), 0, 0
    rows = zip(wanted, slots.first_tries.places(wanted), chunk.tries, chunk.says, strict=True)
    try:
        for row, (slot, (page, start, end), attempt, says) in enumerate(rows):
            earlier = slots.tries(slot) if page[start] != EMPTY else ()
            if earlier or attempt != 1:
                _check_retry(cohort, earlier, chunk, row)
            if run_arm is not None and run_arm != chunk.arms[row]:
                raise refuse("unknown-slot", f"its run is for another arm than {chunk.arms[row]!r}")
            if (said := known[says]) is None:
                said = known[says] = _judge(origin, carriers[says], chunk.said[says])
            body, kind, record = said
            if is_mesh:
                first = slot - slot % slots.repeats
                unfilling += any(map(slots.tries, range(first, first + slots.repeats)))
            if earlier:
                unfilling += not is_mesh
                slots.record(slot, len(earlier) + 1, record)
            else:
                page[start:end] = record
            kinds[kind] += 1
            if earlier or kind == ERRORED:
                _count_errors(cohort, tally, chunk.arms[row], kind, len(earlier))
            if "values" in body:
                slots.set_values(slot, body["values"])
            if rekeyed and kind != ERRORED:
                for amendment in rekeyed:
                    rescore(cohort, amendment, slot, body)
    except RefusedError as error:
        raise at_row(error, row) from None
    if evaluator.has_key:
        _check_scores(cohort, evaluator, chunk, wanted)
    tally["outcomes"] += len(wanted)
    tally["filled"] += len(wanted) - unfilling
    tally["asserted"] += kinds[ASSERTED]
    tally["unscored"] += kinds[UNSCORED]
    tally["first"] = tally["first"] or carriers[0].seq
    tally["last"] = carriers[-1].seq
    tally["without_run"] += len(wanted) * ("run" not in carriers[0].body)
    tally["by_other_keys"] += len(wanted) * is_by_other


def _check_scores(cohort: Cohort, evaluator: Evaluator, chunk: Chunk, slots: Sequence[int]) -> None:
    """Under a key, each stated score is the one that it gives."""
    says, said = chunk.says, chunk.said
    evaluator.note_answers(cohort, slots, says, said)
    per_item = cohort.slots.per_item
    scores = evaluator.scores(cohort, [slot // per_item for slot in slots], says, said)
    for row, (score, at) in enumerate(zip(scores, says, strict=True)):
        if score != said[at].get("score"):
            detail = f"it states the score {said[at].get('score')}, but the key gives {score}"
            raise at_row(refuse("wrong-score", detail), row)


def _judge(origin: Origin, entry: Entry, body: Body) -> _Said:
    """All that does not depend on the slot, so that rows which say the same need it once."""
    cohort, evaluator, mapped = origin.cohort, origin.evaluator, origin.mapped
    kind = evaluator.judge(cohort, body, entry.seq)
    if "note" in body and not (evaluator.is_guarded and kind == ASSERTED):
        raise refuse("malformed", "a note goes only with a score by command@2")
    if mapped is not None and not mapped[entry.body["source"]]:
        others = body.get("candidate", {}).keys() - evaluator.read_fields(cohort.plan)
        mapped[entry.body["source"]] = bool(others) or "detached" in body
    if "detached" in body and evaluator.runs_script and kind != ERRORED:
        cohort.note_evidence(body["detached"])
    its_gist = gist(cohort, evaluator, body) if cohort.freeze["rules"] >= 2 else bytes(GIST_BYTES)
    return body, kind, cohort.slots.packed(kind, entry.seq, evaluator.as_given(body), its_gist)


def _count_errors(cohort: Cohort, tally: Tally, arm: str, kind: int, earlier: int) -> None:
    if change := (kind == ERRORED) - bool(earlier):
        tally["errored"] += change
        tally["errored_by_arm"][arm] = tally["errored_by_arm"].get(arm, 0) + change
    may_retry = kind == ERRORED and earlier < cohort.definition["retries"]
    tally["retried"] += bool(earlier)
    tally["retries_left"] += may_retry - bool(earlier)


def _check_retry(cohort: Cohort, earlier: Sequence[Recorded], chunk: Chunk, row: int) -> None:
    where = f"item {chunk.items[row]!r}, arm {chunk.arms[row]!r}, repeat {chunk.repeats[row]}"
    retries, attempt = cohort.definition["retries"], chunk.tries[row]
    if not is_open(cohort, earlier):
        spent = f", and {retries} retries were frozen" if earlier[-1].kind == ERRORED else ""
        if earlier[-1].seq >= (cohort.chain.unwritten_from or inf):
            detail = f"{where} is given twice, with different outcomes{spent}. Leave one out"
            raise refuse("duplicate-outcome", detail)
        raise refuse(
            "duplicate-outcome",
            f"{where} already has another outcome, at entry {earlier[-1].seq}{spent}. Nothing "
            "replaces an outcome; if it is wrong, say so with `append disclosure`. To resume "
            "a run, record the open slots alone with --only-missing"
            + (f". To try errors again, freeze with --supersedes {cohort.id}" if spent else ""),
        )
    if attempt != len(earlier) + 1:
        code = "duplicate-outcome" if attempt <= len(earlier) else "unknown-slot"
        raise refuse(code, f"{where} is at try {len(earlier) + 1}, not {attempt}")


def _note_source(cohort: Cohort, body: Body, seq: int) -> dict[str, bool] | None:
    """Gives the page that says of each mapped source whether it had other columns too."""
    source = cohort.chain.holdings.manifest(body["source"], "source", cohort.rules)
    for file in filter(None, [source.get("file"), *source.get("companions", {}).values()]):
        cohort.chain.holdings.hold(file, ATTACHED, seq)
        if evaluator_of(cohort).is_reported:
            cohort.note_evidence(file)
    for flag in source.get("flags", ()):
        if (noted := f"{source['name']} was {flag}") not in cohort.record["flags"]:
            cohort.edit()["flags"].append(noted)
    note_reading(cohort, source)
    if "started" in source:
        cohort.note_start(int(source["started"]), source["name"], body)
    if not source.get("options", {}).get("columns"):
        return None
    mapped: dict[str, bool] = cohort.pages.edit(f"mapped/{cohort.number}")
    mapped.setdefault(body["source"], False)
    return mapped
