"""Rules for `run` and `outcome`: each slot is filled once, after the freeze, and for good."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from blake3 import blake3

from idkmesh_ledger.core.evaluators.base import Evaluator
from idkmesh_ledger.core.evaluators.registry import evaluator_of
from idkmesh_ledger.core.rules.sources import note_reading
from idkmesh_ledger.core.state.answers import answer_text
from idkmesh_ledger.core.state.cohort import Cohort, Tally
from idkmesh_ledger.core.state.later_arms import frozen_part, get_part
from idkmesh_ledger.core.state.slots import (
    ASSERTED,
    ERRORED,
    GIST_BYTES,
    RECOMPUTED,
    UNSCORED,
    Recorded,
    content_fingerprint,
)
from idkmesh_ledger.ledger.format.encoding import pack
from idkmesh_ledger.ledger.format.entry import Entry
from idkmesh_ledger.ledger.format.findings import refuse
from idkmesh_ledger.ledger.format.public_keys import fingerprint
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.verify.holdings import ATTACHED
from idkmesh_ledger.ledger.verify.roster import public_key
from idkmesh_ledger.store.text import some

Body = dict[str, Any]
Row = tuple[str, str, int, int, int]  # item, arm, repeat, try, and the number of what it says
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


def _arm(cohort: Cohort, arm: str) -> int:
    number = cohort.slots.arms.get(arm)
    if number is None:
        detail = f"{cohort.id} has no arm {arm!r}; its arms are {some(cohort.slots.arms, 10)}"
        if cohort.rules >= 2 and not cohort.is_mesh:
            detail += ". `append arm` adds a later one"
        raise refuse("unknown-slot", detail)
    return number


def slot_of(cohort: Cohort, item: str, arm: str, repeat: int) -> int:
    slots = cohort.slots
    position, number = cohort.items.position(item), slots.arms.get(arm)
    if position is None or number is None:
        position, number = cohort.position(item), _arm(cohort, arm)  # one of them refuses
    if not 1 <= repeat <= slots.repeats:
        detail = f"{cohort.id} has repeats 1 to {slots.repeats}, and no repeat {repeat}"
        raise refuse("unknown-slot", detail)
    if cohort.is_mesh:
        declared = cohort.definition["tasks"][item]["fields"]["declared_structural_signatures"]
        if arm not in declared:
            raise refuse("unknown-slot", f"{item} declares only the arms {some(declared, 10)}")
    return position * slots.per_item + number * slots.repeats + int(repeat) - 1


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


def is_open(cohort: Cohort, tries: list[Recorded]) -> bool:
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
        _arm(cohort, arm)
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


def outcome(chain: Chain, entry: Entry) -> None:
    body, streak = entry.body, chain.streak
    shared = body["cohort"], body["freeze"], body.get("run"), body.get("source")
    if shared != streak.get("shared"):
        streak["origins"], streak["shared"] = {}, shared
    if (origin := streak["origins"].get(body["arm"])) is None:
        origin = streak["origins"][body["arm"]] = origin_of(chain, entry)
    fill(origin, entry)


def fill(origin: Origin, entry: Entry) -> None:
    body = entry.body
    row = body["item"], body["arm"], body["repeat"], body["try"], 0
    fill_slots(origin, entry, [row], [body])


def fill_slots(origin: Origin, entry: Entry, rows: Iterable[Row], bodies: Sequence[Body]) -> None:
    """The rule for every outcome, whatever carries it."""
    cohort, evaluator, tally, run_arm, is_by_other, _ = origin
    slots, added, filled = cohort.slots, 0, 0
    known: dict[int, _Said] = {}
    is_mesh, has_key, rekeyed = cohort.is_mesh, evaluator.has_key, cohort.record["rekeyed"]
    for item, arm, repeat, attempt, says in rows:
        slot = slot_of(cohort, item, arm, repeat)
        earlier = slots.tries(slot)
        if earlier or attempt != 1:
            _check_retry(cohort, earlier, f"item {item!r}, arm {arm!r}, repeat {repeat}", attempt)
        if run_arm is not None and run_arm != arm:
            raise refuse("unknown-slot", f"its run is for another arm than {arm!r}")
        if (said := known.get(says)) is None:
            said = known[says] = _judge(origin, entry, bodies[says])
        body, kind, record = said
        if has_key and kind != ERRORED:
            evaluator.judge_answer(cohort, slot, body)
        if is_mesh:
            first = slot - slot % slots.repeats
            filled += not any(map(slots.tries, range(first, first + slots.repeats)))
        elif not earlier:
            filled += 1
        slots.record(slot, len(earlier) + 1, record)
        if "values" in body:
            slots.set_values(slot, body["values"])
        for amendment in rekeyed if kind != ERRORED else ():
            rescore(cohort, amendment, slot, body)
        if earlier or kind != RECOMPUTED:
            _count(cohort, tally, arm, kind, len(earlier))
        added += 1
    tally["outcomes"] += added
    tally["filled"] += filled
    tally["first"] = tally["first"] or entry.seq
    tally["last"] = entry.seq
    tally["without_run"] += added * ("run" not in entry.body)
    tally["by_other_keys"] += added * is_by_other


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


def _count(cohort: Cohort, tally: Tally, arm: str, kind: int, earlier: int) -> None:
    if kind == ASSERTED:
        tally["asserted"] += 1
    elif kind == UNSCORED:
        tally["unscored"] += 1
    if earlier or kind == ERRORED:
        if change := (kind == ERRORED) - bool(earlier):
            tally["errored"] += change
            tally["errored_by_arm"][arm] = tally["errored_by_arm"].get(arm, 0) + change
        may_retry = kind == ERRORED and earlier < cohort.definition["retries"]
        tally["retried"] += bool(earlier)
        tally["retries_left"] += may_retry - bool(earlier)


def _check_retry(cohort: Cohort, earlier: list[Recorded], where: str, attempt: int) -> None:
    retries = cohort.definition["retries"]
    if not is_open(cohort, earlier):
        spent = f", and {retries} retries were frozen" if earlier[-1].kind == ERRORED else ""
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
