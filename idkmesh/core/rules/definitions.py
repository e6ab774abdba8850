"""Rules for `plan` and `cohort` entries: what a draft is, and that a frozen one cannot change."""

from typing import Any

from idkmesh_ledger.core.evaluators.registry import evaluator_named
from idkmesh_ledger.core.paths import is_safe_relative
from idkmesh_ledger.core.rules.exposure import has_open_key, note_open_key
from idkmesh_ledger.core.state.cohort import Definition, find_cohort, new_cohort
from idkmesh_ledger.core.state.items import ItemSet, table_items
from idkmesh_ledger.ledger.format.encoding import encode
from idkmesh_ledger.ledger.format.entry import Entry
from idkmesh_ledger.ledger.format.findings import (
    needs_upgrade,
    refuse,
    require_known,
    well_formed,
)
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.verify.holdings import NEEDED
from idkmesh_ledger.ledger.verify.roster import public_key
from idkmesh_ledger.store.objects import digest_of

MAX_SLOTS = 50_000_000
MAX_ITEM_SLOTS = 65_536  # an item's outcomes are in memory together
CRITERION_VERSION = 2
# These say where a definition came from, not what it is.
_INCIDENTAL = ("file", "root", "seen", "seen_all", "source")


def table_plan_digest(body: dict[str, Any]) -> str:
    return digest_of(encode({name: value for name, value in body.items() if name != "cohort"}))


def table_digest(body: dict[str, Any]) -> str:
    return digest_of(encode({k: value for k, value in body.items() if k not in _INCIDENTAL}))


def check_plan_version(body: dict[str, Any]) -> None:
    if type(name := body.get("evaluator")) is str and name:
        evaluator_named(name)


def check_cohort_version(body: dict[str, Any]) -> None:
    criterion = body.get("criterion")
    version = criterion.get("version") if isinstance(criterion, dict) else None
    require_known("criterion", version, CRITERION_VERSION)


def plan(chain: Chain, entry: Entry) -> None:
    body = entry.body
    evaluator = evaluator_named(body["evaluator"])
    if evaluator.since > chain.rules:
        raise needs_upgrade(f"the evaluator {body['evaluator']}", chain.rules)
    if not evaluator.required <= body.keys() - {"cohort", "evaluator"} <= evaluator.fields:
        raise refuse("malformed", f"the plan does not have the fields of {body['evaluator']}")
    if "document" in body:
        from idkmesh_ledger.core.evaluators import patch

        digest = patch.plan_digest(chain, body)
    else:
        digest = table_plan_digest(body)
    cohort = find_cohort(chain, body.get("cohort", ""))
    # A hidden plan may be opened after the freeze: its digest was frozen.
    if cohort and digest not in cohort.definition["plans"]:
        cohort.require_draft("its plans cannot change")
    chain.pages.put(f"plan/{digest}", {k: value for k, value in body.items() if k != "cohort"})


def cohort(chain: Chain, entry: Entry) -> None:
    body = entry.body
    known = find_cohort(chain, body["id"])
    if known:
        known.require_draft("its definition cannot change")
    files = chain.holdings.manifest(body["files"], "files")
    hold_files(chain, files, entry.seq)
    if body["format"] == "idkmesh":
        from idkmesh_ledger.core.evaluators import patch

        definition, results_exist = patch.definition(chain, body, files)
    else:
        definition, results_exist = _table(chain, body, files), False
    known = known or new_cohort(chain, body["id"], entry.seq)
    known.define(definition)
    if has_open_key(known):
        note_open_key(known.items, entry.seq)
    if results_exist:
        known.downgrade("it arrived burned or with attempts")


def hold_files(chain: Chain, files: dict[str, str], seq: int) -> None:
    for digest in files.values():
        chain.holdings.hold(digest, NEEDED, seq)


def check_paths(files: dict[str, str]) -> None:
    for path in files:
        if not is_safe_relative(path):
            raise refuse("malformed", f"the frozen path {path!r} is not a plain relative path")


def declared_seen(chain: Chain, body: dict[str, Any]) -> str | list[str]:
    """Item ids, or "all"."""
    ids: list[str] = chain.holdings.manifest(body["seen"], "ids") if "seen" in body else []
    return "all" if "seen_all" in body else ids


def _table(chain: Chain, body: dict[str, Any], files: dict[str, str]) -> Definition:
    settings = chain.pages.get(f"plan/{body['plan']}")
    if settings is None:
        raise refuse("malformed", f"no earlier entry holds its plan {body['plan']}")
    check_paths(files)
    declared_seen(chain, body)
    for runner in body["runners"]:
        public_key(runner)
    arms = [arm["name"] for arm in body["arms"]]
    if len(set(arms)) < len(arms):
        raise refuse("malformed", "it names an arm twice")
    items = table_items(chain, body["items"])
    _check_content(chain, body, files, settings["evaluator"], items)
    expected = items.count * len(arms) * int(body["repeats"])
    if expected > MAX_SLOTS:
        detail = f"it has {expected:,} slots, and the limit is {MAX_SLOTS:,}; split the cohort"
        raise refuse("malformed", detail)
    if (each := expected // items.count) > MAX_ITEM_SLOTS:
        detail = f"its arms times repeats are {each:,}, and the limit is {MAX_ITEM_SLOTS:,}"
        raise refuse("malformed", detail)
    check_criterion(chain, body, settings["evaluator"], items)
    return Definition(
        digest=table_digest(body),
        rules=chain.rules,
        body=body,
        title=body["title"],
        arms=arms,
        repeats=int(body["repeats"]),
        spare_repeats=0,
        retries=int(body["retries"]),
        metrics=body["metrics"],
        criterion=body["criterion"],
        expected=expected,
        plans=[body["plan"]],
        tasks={},
        unfreezable=None,
        items=items.number,
        key=body.get("key"),
        files=files,
    )


def _check_content(
    chain: Chain, body: dict[str, Any], files: dict[str, str], evaluator: str, items: ItemSet
) -> None:
    sealed = set(body.get("sealed", {}).get("paths", ()))
    inputs = body["inputs"]
    read = [each["path"] for each in inputs["items"]]
    read += [inputs[name] for name in ("key", "examples") if name in inputs]
    if sealed & files.keys() or not set(read) <= sealed | files.keys():
        raise refuse("malformed", "each of its inputs must be one frozen or sealed file")
    if items.record["sealed"] and not sealed:
        raise refuse("malformed", "its items lack their rows, and nothing is sealed")
    has_key = evaluator_named(evaluator).holds_key(inputs)
    if has_key and "key" not in inputs:
        raise refuse("malformed", f"{evaluator} needs a key")
    if ("key" in body) != (has_key and inputs["key"] not in sealed):
        raise refuse(
            "malformed", "a key is listed exactly when its evaluator scores by an open one"
        )
    if "key" in body:
        evaluator_named(evaluator).take_key(chain, body["key"], items.count)


def check_criterion(chain: Chain, body: dict[str, Any], evaluator: str, items: ItemSet) -> None:
    from idkmesh_ledger.core.rules import deciding

    if body["criterion"]["version"] > 1 and chain.rules < 2:
        raise needs_upgrade("a criterion that reads single items, or resamples them,", chain.rules)
    with well_formed():
        deciding.check_criterion(chain, body, evaluator, items)
