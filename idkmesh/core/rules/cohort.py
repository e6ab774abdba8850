"""`cohort`: a draft's definition. It replaces any earlier draft, and never a frozen cohort."""

from collections.abc import Mapping

from idkmesh_ledger.core.evaluators.command import files_in
from idkmesh_ledger.core.evaluators.registry import evaluator_named
from idkmesh_ledger.core.model.bodies import CohortBody, Signed
from idkmesh_ledger.core.model.branches import item_sets_on_branches
from idkmesh_ledger.core.model.cohort import declared_seen, find_cohort, new_cohort
from idkmesh_ledger.core.model.definition import OUTCOMES_FILE, Definition, amendable_digests
from idkmesh_ledger.core.model.items import ItemSet, table_items
from idkmesh_ledger.core.model.manifests import FILES, Files
from idkmesh_ledger.core.model.plans import plan_page
from idkmesh_ledger.core.model.track import frozen_track
from idkmesh_ledger.core.model.versions import NEWEST, version_of
from idkmesh_ledger.core.rules import contest, draw, pairwise
from idkmesh_ledger.core.rules.files import hold_for_good, require_plain_paths, take_amendable_files
from idkmesh_ledger.core.rules.kept import BranchEntry
from idkmesh_ledger.ledger.format.encoding import encode
from idkmesh_ledger.ledger.format.findings import needs_upgrade, refuse, require_known
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.verify.roster import public_key
from idkmesh_ledger.messages import shown
from idkmesh_ledger.store.objects import digest_of

MAX_SLOTS = 50_000_000
MAX_ITEM_SLOTS = 65_536  # an item's outcomes are in memory together
# These say where a definition came from, not what it is.
_INCIDENTAL = ("file", "root", "seen", "seen_all", "source")


def check_version(body: Mapping[str, object]) -> None:
    """Ask for a newer release if the criterion's version is unknown. Runs before the schema."""
    criterion = body.get("criterion")
    version = criterion.get("version") if isinstance(criterion, dict) else None
    require_known("criterion", version, NEWEST.newest_criterion)


def rule(chain: Chain, entry: Signed[CohortBody]) -> None:
    """Give a new cohort, or a draft, this definition."""
    body = entry.body
    # 1. No frozen cohort has its id.
    cohort = find_cohort(chain, body["id"])
    if cohort:
        cohort.require_draft("its definition cannot change")
    files = FILES.read(chain, body["files"])
    hold_for_good(chain, files, entry.seq)
    if body["format"] == "idkmesh":
        from idkmesh_ledger.core.evaluators import patch_tasks  # few ledgers need it

        # 2. An IDKMesh cohort's documents are sound. The other checks are for tables.
        definition = patch_tasks.definition(chain, body, files)
        shows_results = patch_tasks.shows_results(chain, body)
    else:
        definition, shows_results = _table_definition(chain, body, files), False
        # 11. Its protocol and its runner have paths of their own.
        take_amendable_files(chain, body, {*files, *_sealed_paths(body)}, entry.seq)

    cohort = cohort or new_cohort(chain, body["id"], entry.seq)
    cohort.define(definition)
    # 12. If it has a draw, its items are open, and are as many as it draws or more.
    draw.require_sound_terms(body, cohort.items)
    # 13. If it is a contest, its terms are sound.
    contest.require_sound_terms(body)
    # A later draft may seal what this one shows, which then hides nothing.
    cohort.paths_ever_open.edit().update(dict.fromkeys(files | amendable_digests(body)))
    if definition.has_open_key:
        cohort.edit().had_open_key = True
        cohort.items.note_open_key(entry.seq)
    if shows_results:
        frozen_track(cohort).make_retrospective("it arrived burned or with attempts")


def table_digest(body: CohortBody) -> str:
    """The digest of a table's definition, which a calibration and a freeze name."""
    essential = {name: value for name, value in body.items() if name not in _INCIDENTAL}
    return digest_of(encode(essential))


def _table_definition(chain: Chain, body: CohortBody, files: Files) -> Definition:
    from idkmesh_ledger.core.verdicts.compiling import require_sound_criterion  # slow to load

    # 3. An earlier entry holds its plan.
    plan = plan_page(chain, body["plan"]).read()
    if not plan:
        raise refuse("malformed", f"no earlier entry holds its plan {body['plan']}")
    # 4. Its paths, its list of seen items, its runners' keys, its arms and its items are sound.
    require_plain_paths(files)
    declared_seen(chain, body)
    for runner in body["runners"]:
        public_key(runner)
    arms = {arm["name"]: arm.get("model") for arm in body["arms"]}
    if len(arms) < len(body["arms"]):
        raise refuse("malformed", "it names an arm twice")
    if not arms and not version_of(chain.rules).may_freeze_no_arm:
        raise needs_upgrade("a cohort with no arm", chain.rules)
    items = table_items(chain, body["items"])
    # 5. Each input is one frozen or sealed file, and it has a key just if its evaluator needs one.
    _require_inputs(body, files, items)
    _take_key(chain, body, plan["evaluator"], items)
    # 6. It is within the limits.
    _require_within_limits(items.count, max(1, len(arms)) * int(body["repeats"]))
    # 7. Its criterion compiles.
    require_sound_criterion(chain, body, plan["evaluator"], items, chain.rules)
    # 8. A script's folder of wheels has files, and the arm that it judges against is a frozen one.
    paths = {*files, *_sealed_paths(body)}
    if "wheels" in plan and not files_in(plan["wheels"], paths):
        raise refuse("malformed", "its plan's `wheels` is no folder of frozen or sealed files")
    pairwise.require_sound_terms(body, plan)
    # 9. Each range is of a declared number, and has its min below its max.
    _require_sound_ranges(body)
    # 10. An analysis's folder of wheels has files, and no file is in the way of its rows.
    _require_room_for_analysis(body, paths)
    return Definition(
        digest=table_digest(body),
        rules=chain.rules,
        body=body,
        title=body["title"],
        criterion=body["criterion"],
        arms=arms,
        repeats=int(body["repeats"]),
        spare_repeats=0,
        retries=int(body["retries"]),
        metrics=body["metrics"],
        values=body.get("values", {}),
        plans=[body["plan"]],
        tasks={},
        unfreezable=None,
        item_set=items.number,
        key=body.get("key"),
        files=files,
    )


def _sealed_paths(body: CohortBody) -> set[str]:
    return set(body["sealed"]["paths"]) if "sealed" in body else set()


def _require_inputs(body: CohortBody, files: Files, items: ItemSet) -> None:
    inputs, sealed = body["inputs"], _sealed_paths(body)
    read = {listed["path"] for listed in inputs["items"]}
    read.update(filter(None, [inputs.get("key"), inputs.get("examples")]))
    if sealed & files.keys() or not read <= sealed | files.keys():
        raise refuse("malformed", "each of its inputs must be one frozen or sealed file")
    if items.state.is_sealed and not sealed:
        raise refuse("malformed", "its items lack their rows, and nothing is sealed")


def _take_key(chain: Chain, body: CohortBody, evaluator_name: str, items: ItemSet) -> None:
    inputs, evaluator = body["inputs"], evaluator_named(evaluator_name)
    needs_key = evaluator.holds_key(inputs)
    if needs_key and "key" not in inputs:
        raise refuse("malformed", f"{evaluator_name} needs a key")
    has_open_key = needs_key and inputs["key"] not in _sealed_paths(body)
    if ("key" in body) != has_open_key:
        detail = "a key is listed exactly when its evaluator scores by an open one"
        raise refuse("malformed", detail)
    if has_open_key:
        evaluator.take_key(chain, body["key"], items.count)


def _require_sound_ranges(body: CohortBody) -> None:
    for name, limits in body.get("ranges", {}).items():
        is_number = body.get("values", {}).get(name) == "number"
        if not is_number or not float(limits["min"]) < float(limits["max"]):
            detail = f"the range of {shown(name)} needs a declared number, and a min below its max"
            raise refuse("malformed", detail)


def _require_room_for_analysis(body: CohortBody, paths: set[str]) -> None:
    analysis = body.get("analysis")
    if analysis is None:
        return
    if "wheels" in analysis and not files_in(analysis["wheels"], paths):
        raise refuse("malformed", "its analysis's `wheels` is no folder of frozen or sealed files")
    if OUTCOMES_FILE in paths or files_in(OUTCOMES_FILE, paths):
        detail = f"its analysis gets its rows as {OUTCOMES_FILE}, so no frozen file can be named so"
        raise refuse("malformed", f"{detail}. Rename it")


def _require_within_limits(items: int, slots_an_item: int) -> None:
    slots = items * slots_an_item
    if slots > MAX_SLOTS:
        detail = f"it has {slots:,} slots, and the limit is {MAX_SLOTS:,}; split the cohort"
        raise refuse("malformed", detail)
    if slots_an_item > MAX_ITEM_SLOTS:
        limit = f"the limit is {MAX_ITEM_SLOTS:,}"
        raise refuse("malformed", f"its arms times repeats are {slots_an_item:,}, and {limit}")


def on_branch(kept: BranchEntry[CohortBody]) -> None:
    """A refused definition contests its cohort, unless it is the very one that is frozen here."""
    if not kept.refusal:
        return
    # Release 2's schema required an arm, so it learnt nothing from a body that has none.
    if kept.body.get("arms") == [] and not version_of(kept.chain.horizon).may_freeze_no_arm:
        kept.note_conflict()
        return
    # The branch may go on to run these items, which would expose them.
    with kept.salvaging():
        item_set = _take_item_set(kept)
        item_sets_on_branches(kept.chain).edit().setdefault(kept.body["id"], []).append(item_set)
    track = kept.track(kept.body["id"])
    if track and kept.refusal == "already-frozen" and kept.body == track.cohort.definition.body:
        return
    kept.note_conflict(track)


def _take_item_set(kept: BranchEntry[CohortBody]) -> int:
    chain, body = kept.chain, kept.body
    if body["format"] != "idkmesh":
        return table_items(chain, kept.hold_needed(body["items"])).number
    from idkmesh_ledger.core.evaluators import patch_tasks

    files = FILES.read(chain, kept.hold_needed(body["files"]))
    kept.hold_needed(body["source"])
    hold_for_good(chain, files, kept.entry.seq)
    return patch_tasks.definition(chain, body, files).item_set
