"""Each arm's figures: as tables, and in a few words."""

from idkmesh_ledger.core.claims.fields import Result, StandingClaim
from idkmesh_ledger.core.criteria.figures import ArmSummary
from idkmesh_ledger.core.criteria.language.later import NEW
from idkmesh_ledger.reports.document.blocks import Share, Table
from idkmesh_ledger.reports.document.findings import wilson
from idkmesh_ledger.reports.document.shown import Shown, accuracy_name
from idkmesh_ledger.reports.plain import Figures
from idkmesh_ledger.reports.wording.rules import Wording, named


def tables_of(result: Result, figure: Figures) -> list[Table]:
    tables = (table(result, figure) for table in (_accuracy, _values, _costs))
    return [table for table in tables if table.rows]


def _accuracy(result: Result, figure: Figures) -> Table:
    arms = [arm for arm in result.arms if arm["scored"]]
    by = " by cluster" if any(arm["clusters"] is not None for arm in arms) else ""
    rows = [
        [
            arm["arm"],
            f"{figure(arm['correct'])}/{arm['scored']:,}",
            figure(arm["accuracy"]),
            "-" if arm["low"] is None else figure.range(arm["low"], arm["high"]),
            figure(arm["stderr"]),
        ]
        for arm in arms
    ]
    shares = [Share(arm["low"], arm["accuracy"], arm["high"]) for arm in arms]
    total, name = "won" if result.against else "correct", accuracy_name(result)
    header = ["arm", total, name, f"95% Wilson{by}", f"stderr{by}"]
    return Table(name.capitalize(), header, rows, shares)


def _values(result: Result, figure: Figures) -> Table:
    rows = [
        [
            each["value"],
            each["arm"],
            f"{each['outcomes']:,}",
            *map(figure, (each["mean"], each["least"], each["most"])),
        ]
        for each in result.measured
    ]
    return Table("Values", ["value", "arm", "outcomes", "mean", "least", "most"], rows)


def _costs(result: Result, figure: Figures) -> Table:
    rows = []
    for cost in result.costs:
        if cost["median"] is not None:
            numbers = (cost["total"], cost["total_ratio"], cost["median"], cost["median_ratio"])
            cells = ("-" if number is None else figure(number) for number in numbers)
            rows.append([cost["metric"], cost["arm"], *cells])
    header = ["reported cost", "arm", "total", "to first arm", "median", "to first arm"]
    return Table("Costs", header, rows)


def accuracy_in_words(arm: ArmSummary, shown: Shown) -> str:
    result, figure = shown.claim.result, shown.figure
    assert result
    text = f"{named(arm['arm'])}'s {accuracy_name(result)} is {figure(arm['accuracy'])}"
    items = result.n - len(shown.voided)
    on_fewer = f", on {arm['scored']:,} of the {items:,} items" if arm["scored"] < items else ""
    return text + wilson(arm, figure) + on_fewer


def standing_in_words(standing: StandingClaim, shown: Shown) -> str:
    score = published_score(standing, shown)
    return f"{score}, as the keeper published it at entry {standing['seq']}"


def published_score(standing: StandingClaim, shown: Shown) -> str:
    """What the keeper published, under the name of what the arms are ranked by."""
    assert shown.cohort.result
    arm, later = named(standing["arm"]), shown.later_terms
    criterion = shown.cohort.result.criterion
    lets = {**criterion["let"], **later.get("let", {})}
    wording = Wording({**criterion, "let": lets}, {NEW: arm}, accuracy_name(shown.cohort.result))
    term = wording.term(later["rank_by"]) if "rank_by" in later else None
    what = (term and wording.quantity(term)) or f"{arm}'s score"
    if shown.cohort.contest and shown.cohort.contest["split"]:
        what += " on the public part"
    text = f"{what} is {shown.figure(standing['score'])}"
    if standing["low"] is not None:
        text += f" (95% bootstrap interval {shown.figure.range(standing['low'], standing['high'])})"
    return text


def scores_in_words(shown: Shown) -> list[str]:
    """The accuracy of each of a track's arms, or until the reveal what the keeper says."""
    arms = [arm for arm in shown.scored.arms if arm["scored"]] if shown.scored else []
    if arms:
        return [accuracy_in_words(arm, shown) for arm in arms]
    return [standing_in_words(standing, shown) for standing in shown.claim.standings]


def unnamed(text: str, track: Shown) -> str:
    """A later arm's figure with "its" for the arm's name, which already stands beside it."""
    assert track.arm
    whose = f"{named(track.arm.arm)}'s "
    return f"its {text.removeprefix(whose)}" if text.startswith(whose) else text
