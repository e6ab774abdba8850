"""An IDKMesh cohort's definition, tasks and plans, from the documents that its entries name."""

from typing import Any

from blake3 import blake3

from idkmesh_ledger.core.criteria.language.frozen_form import normalize
from idkmesh_ledger.core.json_text import parse_json
from idkmesh_ledger.core.mesh import documents
from idkmesh_ledger.core.mesh.digests import definition_digest, document_digest
from idkmesh_ledger.core.model.answers import FINGERPRINT_BYTES
from idkmesh_ledger.core.model.bodies import CohortBody, PlanBody
from idkmesh_ledger.core.model.definition import Definition, Task
from idkmesh_ledger.core.model.items import IdentifiedItem, ItemSet, add_item_set
from idkmesh_ledger.core.model.manifests import Files
from idkmesh_ledger.core.model.plans import plan_page
from idkmesh_ledger.ledger.format.findings import refuse, well_formed
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.store.errors import InputError

# IDKMesh does not fix how often a set-up tries a task, and has no criterion to game by trying more.
MAX_ATTEMPTS = 16

Document = dict[str, Any]  # JSON in a format of IDKMesh's, which `core/mesh` checks


def document(chain: Chain, digest: str) -> Document:
    """The JSON object that is stored under this digest."""
    value: Document | None = chain.pages.memo.get(("document", digest))
    if value is None:
        with well_formed():
            value = parse_json(chain.holdings.read(digest), digest)
        if not isinstance(value, dict):
            raise refuse("malformed", f"{digest} is not a JSON object")
    return value


def _remembered_document(chain: Chain, digest: str) -> Document:
    """`document`, kept in memory for a document that many outcomes read."""
    value = chain.pages.memo["document", digest] = document(chain, digest)
    return value


def plan_digest(chain: Chain, body: PlanBody) -> str:
    """IDKMesh's digest of the plan that an entry names. Refuses a plan that is not sound."""
    plan = document(chain, body["document"])
    with well_formed():
        documents.check_plan(plan)
    if body["evaluator"] != documents.evaluator_of(plan):
        raise refuse("malformed", "the plan entry says other things than its document")
    return document_digest(plan)


def open_plan(chain: Chain, task: Task) -> Document | None:
    """The task's plan. None while it is hidden."""
    known = plan_page(chain, task.plan).read()
    if not known:
        return None
    plan = _remembered_document(chain, known["document"])
    with well_formed():
        documents.check_plan_binding(task.document, work_unit(chain, task), plan)
    return plan


def work_unit(chain: Chain, task: Task) -> Document:
    """The task's WorkUnit."""
    return _remembered_document(chain, task.work_unit)


def definition(chain: Chain, body: CohortBody, files: Files) -> Definition:
    """The definition that a cohort.json gives. Refuses one that is not sound."""
    cohort = document(chain, body["source"])
    with well_formed():
        documents.check_cohort(cohort)
    if cohort["id"] != body["id"]:
        raise refuse("malformed", "the cohort entry has another id than its document")
    tasks = {task["id"]: _task(chain, task, files) for task in cohort["tasks"]}
    metrics = {name for task in cohort["tasks"] for name in task["accounting"]["required_metrics"]}
    digest = definition_digest(cohort)
    return Definition(
        digest=digest,
        rules=chain.rules,
        body=body,
        title=cohort["title"],
        criterion=normalize({}),
        arms={arm: None for task in tasks.values() for arm in task.arms},
        repeats=1,
        spare_repeats=max(MAX_ATTEMPTS, _most_attempts(cohort)) - 1,
        retries=0,
        metrics=sorted(metrics),
        values={},
        plans=[task.plan for task in tasks.values()],
        tasks=tasks,
        unfreezable=_why_unfreezable(cohort, digest),
        item_set=_item_set(chain, cohort).number,
        key=None,
        files=files,
    )


def shows_results(chain: Chain, body: CohortBody) -> bool:
    """Whether a sound cohort.json shows that results already exist."""
    cohort = document(chain, body["source"])
    return cohort["stage"] == "burned" or _most_attempts(cohort) > 0


def _most_attempts(cohort: Document) -> int:
    return max(len(task["evidence"]["attempts"]) for task in cohort["tasks"])


def _item_set(chain: Chain, cohort: Document) -> ItemSet:
    """The cohort's tasks as an item set. Two tasks are the same if they have the same WorkUnit."""
    items = []
    for task in cohort["tasks"]:
        identity = blake3(task["work_unit"]["digest"].encode()).digest(FINGERPRINT_BYTES)
        items.append(IdentifiedItem(task["id"], "", identity))
    name = document_digest({"tasks": [[item.id, item.identity.hex()] for item in items]})
    return add_item_set(chain, name, len(items), items)


def _task(chain: Chain, fields: Document, files: Files) -> Task:
    if fields["work_unit"]["path"] not in files:
        raise refuse("malformed", f"the WorkUnit of {fields['id']} is not among its files")
    task = Task(
        arms=fields["declared_structural_signatures"],
        plan=fields["evaluator"]["plan_digest"],
        work_unit=files[fields["work_unit"]["path"]],
        document={name: fields[name] for name in fields if name not in ("evidence", "extensions")},
    )
    with well_formed():
        documents.check_work_unit(fields, work_unit(chain, task))
    if open_plan(chain, task) is None and fields["evaluator"]["visibility"] == "public":
        raise refuse("malformed", f"no earlier entry holds the plan of {fields['id']}")
    return task


def _why_unfreezable(cohort: Document, digest: str) -> str | None:
    try:
        documents.check_cohort({**cohort, "stage": "frozen", "definition_digest": digest})
    except InputError as error:
        return str(error)
    return None
