"""What a claim says of the outcomes: the criterion's decision, and each arm's figures."""

from idkmesh_ledger.core.claims.fields import Result
from idkmesh_ledger.core.criteria.summary import by_cluster, summarize, summarize_values
from idkmesh_ledger.core.evaluators.registry import evaluator_of
from idkmesh_ledger.core.model.contest import PRIVATE, items_outside
from idkmesh_ledger.core.model.track import Track, disclosed_items
from idkmesh_ledger.core.verdicts.columns import OutcomeColumns
from idkmesh_ledger.core.verdicts.compiling import criterion_terms
from idkmesh_ledger.core.verdicts.deciding import as_recorded, decision_of, labels_under
from idkmesh_ledger.core.verdicts.scenarios import Scenario


def result_of(track: Track) -> Result:
    """The result of a frozen cohort's track, on the outcomes as they stand."""
    cohort, terms, decision = track.cohort, criterion_terms(track), decision_of(track)
    voided = disclosed_items(cohort, only_voided=True)
    disclosed = disclosed_items(cohort, only_voided=False)
    not_private = items_outside(cohort, PRIVATE)
    columns = OutcomeColumns.of_track(track, as_recorded(track))
    summary = summarize((columns.results([arm]) for arm in track.arms), terms["errors"])
    arms = summary["arms"] if evaluator_of(cohort).gives_scores else []
    if cluster := terms.get("resample", {}).get("cluster"):
        arms = [by_cluster(arm, columns, cluster, terms["errors"]) for arm in arms]

    def verdict_without(positions: frozenset[int]) -> str:
        return labels_under(track, Scenario(without=positions))[""]

    return Result(
        computed=decision.verdict,
        rule=decision.rule,
        values=decision.values,
        criterion=terms,
        n=cohort.item_count - len(not_private),
        effective_n=cohort.item_count - len(not_private | disclosed),
        without_disclosed=verdict_without(disclosed) if disclosed != voided else None,
        without_voids=verdict_without(frozenset()) if voided else None,
        incomplete=track.state.verdict.body.get("incomplete") if track.state.verdict else None,
        arms=arms,
        against=cohort.plan.get("against"),
        costs=summary["costs"],
        hypotheses=decision.hypotheses,
        numbers=decision.numbers,
        intervals=decision.intervals,
        within_noise=decision.within_noise,
        measured=summarize_values(columns, list(track.arms), cohort.definition.values),
    )
