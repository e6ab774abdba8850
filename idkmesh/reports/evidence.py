"""The sections of the page that show a cohort's evidence."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, LiteralString

from idkmesh_ledger.core.claims.fields import Calibration, Claim, Result
from idkmesh_ledger.core.criteria.results import Repeats
from idkmesh_ledger.reports.grid import Grid, cell_text
from idkmesh_ledger.reports.lines import caveats
from idkmesh_ledger.reports.markup import Content, Markup, tag
from idkmesh_ledger.reports.parts import bullets, note, table
from idkmesh_ledger.reports.plain import figure, first_of
from idkmesh_ledger.reports.results import arm_table, cost_table, value_table
from idkmesh_ledger.reports.timeline import Event
from idkmesh_ledger.reports.view import CohortView

MAX_CLASSES = 20


def sections(cohort: CohortView) -> Iterator[tuple[str, Content]]:
    claim = cohort.claim
    if said := caveats(claim):
        yield "Confounds and disclosures", bullets([text[0].upper() + text[1:] for text in said])
    if claim.result and arm_table(vars(claim.result)):
        yield "Accuracy", _accuracy(claim.result)
    if claim.result and (values := value_table(vars(claim.result))):
        yield "Values", table("Values", values[0], values[1:], "table.figures")
    if claim.result and (costs := cost_table(vars(claim.result))):
        shown = table("Costs", costs[0], costs[1:], "table.figures")
        yield "Costs", [note("As the runner reported them. Ratios are to the first arm."), shown]
    yield "Timeline", _timeline(cohort)
    if claim.calibration.examples:
        yield "Calibration", _calibration(claim.calibration)
    if cohort.grid:
        yield "Items by arm", _items(cohort.grid, claim)


def _interval(arm: Mapping[str, Any]) -> Markup | None:
    if None in (arm["low"], arm["accuracy"], arm["high"]):
        return None
    low, point, high = (f"{arm[name]:.2%}" for name in ("low", "accuracy", "high"))
    return tag(
        "svg.interval",
        tag("line.axis", x1="0", x2="100%", y1="50%", y2="50%"),
        (tag("line.axis", x1=x, x2=x, y1="15%", y2="85%") for x in ("0", "50%", "100%")),
        tag("line.range", x1=low, x2=high, y1="50%", y2="50%"),
        tag("circle", cx=point, cy="50%", r="5"),
        aria_hidden="true",  # the row gives the same in figures
    )


def _accuracy(result: Result) -> Content:
    header, *rows = arm_table(vars(result))
    scored = [arm for arm in result.arms if arm["scored"]]
    drawn: list[list[Content]] = [
        [*row, _interval(arm)] for row, arm in zip(rows, scored, strict=True)
    ]
    unscored = [arm["arm"] for arm in result.arms if not arm["scored"]]
    return [
        note(
            "Missing outcomes and voided items are left out. Each interval is for one arm, and "
            "is no test of a difference.",
            f" No scores for: {', '.join(unscored)}." if unscored else None,
        ),
        table("Accuracy", [*header, "from 0 to 1"], drawn, "table.figures.accuracy"),
    ]


def _event(event: Event) -> Markup:
    selector: LiteralString = "li"
    if event.kind == "freeze" or event.attested:
        selector = "li.key"
    elif event.kind == "gap":
        selector = "li.gap"
    seqs = (
        str(event.first) if event.first == event.last else f"{event.first}\N{EN DASH}{event.last}"
    )
    time = event.time.replace("T", " ").removesuffix("Z")
    if event.attested:
        when = tag("span.when.attested", f"attested {time}")
    else:
        when = tag("span.when", f"claimed {time}" if time else None)
    what = tag("span.what", tag("b", event.what), " ", event.detail)
    return tag(selector, tag("span.seq", seqs), " ", what, " ", when)


def _timeline(cohort: CohortView) -> Content:
    said = (
        "By entry number. A claimed time is its signer's word, and no evidence; an attested one "
        "comes from a trusted anchor. Times are in UTC."
    )
    warning = None
    if cohort.claim.order == "retrospective":
        warning = tag("b", "This is the order of recording: results existed before the freeze. ")
    return [note(warning, said), tag("ol.timeline", map(_event, cohort.events))]


def _calibration(calibration: Calibration) -> Content:
    rows: list[list[Content]] = []
    for expect in ("accept", "reject"):
        examples = [each for each in calibration.examples if each["expect"] == expect]
        wrong = sum(each["misjudged"] for each in examples)
        classes = Counter(each["class"] or "unclassed" for each in examples)
        named = [name if n == 1 else f"{name} ({n:,})" for name, n in classes.items()]
        rows.append(
            [
                f"should {expect}",
                f"{len(examples) - wrong:,}",
                tag("span.cell.wrong", f"✗ {wrong:,}") if wrong else "0",
                ", ".join(first_of(named, MAX_CLASSES)),
            ]
        )
    misjudged = [
        f"Misjudged: {each['class'] or 'an example'} for {each['item'] or 'a sealed item'} "
        f"scored {figure(each['score'])}, but the evaluator should {each['expect']} it"
        for each in calibration.examples
        if each["misjudged"]
    ]
    return [
        note(
            "How the evaluator judged known examples. They say nothing of any other kind.",
            " This is the latest calibration, made after the freeze." if calibration.later else "",
        ),
        table("Calibration", ["examples", "right", "misjudged", "classes"], rows, "table.matrix"),
        bullets(misjudged),
    ]


def _cell(repeats: Repeats) -> Markup:
    text, distinct = cell_text(repeats), set(repeats)
    if distinct == {1}:
        return tag("span.cell.right", f"✓ {text}")
    if distinct == {0}:
        return tag("span.cell.wrong", f"✗ {text}")
    return tag("span.cell", text)


def _items(grid: Grid, claim: Claim) -> Content:
    marks = {each["item"]: "disclosed" for each in claim.disclosures}
    marks |= {each["item"]: "voided" for each in claim.disclosures if each["void"]}
    rows: list[list[Content]] = [
        [[item, tag("em", f" ({marks[item]})") if item in marks else None], *map(_cell, cells)]
        for item, cells in grid.rows
    ]
    return [note(grid.summary), table("Items by arm", ["item", *grid.arms], rows, "table.items")]
