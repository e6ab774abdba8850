"""`plan`: an evaluator with its settings, which a cohort then names by its digest.

On a forked branch, a refused plan is a conflict and contests nothing.
"""

from collections.abc import Mapping

from idkmesh_ledger.core.evaluators.registry import evaluator_named
from idkmesh_ledger.core.model.bodies import Plan, PlanBody, Signed
from idkmesh_ledger.core.model.cohort import find_cohort
from idkmesh_ledger.core.model.plans import plan_page
from idkmesh_ledger.ledger.format.encoding import encode
from idkmesh_ledger.ledger.format.findings import needs_upgrade, refuse
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.store.objects import digest_of


def check_version(body: Mapping[str, object]) -> None:
    """Ask for a newer release if the evaluator is unknown. Runs before the schema."""
    name = body.get("evaluator")
    if isinstance(name, str) and name:
        evaluator_named(name)


def rule(chain: Chain, entry: Signed[PlanBody]) -> None:
    """Keep a plan under its digest."""
    plan = entry.body.copy()
    cohort_id = plan.pop("cohort", "")
    name = plan["evaluator"]
    evaluator = evaluator_named(name)
    # 1. The rules in force have its evaluator.
    if evaluator.since > chain.rules:
        raise needs_upgrade(f"the evaluator {name}", chain.rules)
    # 2. It has the settings that the evaluator needs, and no others.
    if not evaluator.required <= plan.keys() - {"evaluator"} <= evaluator.fields:
        raise refuse("malformed", f"the plan does not have the fields of {name}")
    if choice := evaluator.foreign_choice(plan):
        raise refuse("malformed", f"{name} has no {choice!r}")
    # 3. An IDKMesh plan's document is sound, and names the same evaluator.
    digest = _mesh_plan_digest(chain, plan) if "document" in plan else table_plan_digest(plan)
    # 4. It is no new plan for a frozen cohort. A hidden one may be opened: its digest was frozen.
    cohort = find_cohort(chain, cohort_id)
    if cohort and digest not in cohort.definition.plans:
        cohort.require_draft("its plans cannot change")
    plan_page(chain, digest).write(plan)


def table_plan_digest(plan: Plan) -> str:
    """The digest by which a table's cohort names its plan."""
    return digest_of(encode({name: value for name, value in plan.items() if name != "cohort"}))


def _mesh_plan_digest(chain: Chain, plan: PlanBody) -> str:
    from idkmesh_ledger.core.evaluators import patch_tasks  # few ledgers need it

    return patch_tasks.plan_digest(chain, plan)
