"""What would have stopped a freeze, had the rules been able to know it then.

Sealed items cannot be compared until the reveal, and a burn can come after the freeze. Refusing the
reveal or the burn would only hide the evidence, so the claim carries it instead.
"""

from collections.abc import Iterator

from idkmesh_ledger.core.rules import calibration, exposure, lineage
from idkmesh_ledger.core.state.cohort import Cohort


def doubts(cohort: Cohort) -> Iterator[str]:
    freeze = cohort.record["freeze"]
    if freeze is None:
        return
    ancestors = lineage.ancestors(cohort)
    burned = {other.id: other for other in exposure.burned_sharing(cohort)}
    for other in burned.values():
        if other.id not in ancestors and other.record["burns"][0]["seq"] < freeze["seq"]:
            yield f"it shares items with the burned {other.id}, and does not supersede it"
    for other in {**burned, **ancestors}.values():
        if lineage.defect_burn(other) and (kept := lineage.kept_semantics(cohort, other)):
            yield f"it uses {kept}, for which {other.id} was burned as defective"
    used = (cohort.record["calibration"] or {"examples": {}})["examples"]
    if "sealed" in cohort.definition["body"] and calibration.applies(cohort):
        opened = {example.get("opens") for example in used.values()}
        if lacking := calibration.live_examples(cohort).keys() - used.keys() - opened:
            yield f"its calibration leaves out {len(lacking):,} of the examples that its items have"
