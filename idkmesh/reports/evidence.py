"""The sections of the page that show a cohort's evidence."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, LiteralString

from idkmesh_ledger.core.claims.fields import Calibration, Claim, Result
from idkmesh_ledger.core.criteria.results import Repeats
from idkmesh_ledger.reports.effects import Effect
from idkmesh_ledger.reports.frozen import Script
from idkmesh_ledger.reports.grid import Grid, cell_text
from idkmesh_ledger.reports.markup import Content, Markup, tag
from idkmesh_ledger.reports.parts import bullets, note, table
from idkmesh_ledger.reports.plain import figure, first_of
from idkmesh_ledger.reports.plot import effect_plot, share_plot
from idkmesh_ledger.reports.results import arm_table, cost_table, rules_text, value_table
from idkmesh_ledger.reports.standing import (
    amendment_table,
    disclosures,
    frozen_heading,
    hypothesis_word,
)
from idkmesh_ledger.reports.timeline import Event
from idkmesh_ledger.reports.view import MAX_NOTES, READ_SCRIPTS, CohortView

MAX_CLASSES = 20
MAX_PLOTS = 20  # for one verdict or hypothesis
_KEY_TO_PLOTS = (
    "A comparison is met if its solid dot lies on the shaded side of the dashed threshold. A bar "
    "is an interval, and a ring is the estimate where an end of that interval is what counts."
)


def sections(cohort: CohortView) -> Iterator[tuple[str, Content]]:
    """What a reader wants first: the design, and what came of it."""
    claim = cohort.claim
    heading, remark = frozen_heading(claim)
    yield heading, [note(remark) if remark else None, _frozen(cohort)]
    key = note(_KEY_TO_PLOTS)
    if effects := cohort.effects.get(""):
        yield "Effects", [key, _effects(effects)]
    if claim.result and (rulings := claim.result.criterion.get("hypotheses")):
        is_first = not effects and cohort.effects
        yield "Hypotheses", [key if is_first else None, _hypotheses(cohort, rulings)]
    if amended := amendment_table(claim):
        yield "Amendments", table("Amendments", amended[0], amended[1:], "table.amendments")
    if said := disclosures(claim):
        yield "Disclosures", bullets([text[0].upper() + text[1:] for text in said])
    if claim.result and arm_table(vars(claim.result)):
        yield "Accuracy", _accuracy(claim.result)
    if claim.result and (values := value_table(vars(claim.result))):
        yield "Values", table("Values", values[0], values[1:], "table.figures")
    if claim.result and (costs := cost_table(vars(claim.result))):
        shown = table("Costs", costs[0], costs[1:], "table.figures")
        yield "Costs", [note("As the runner reported them. Ratios are to the first arm."), shown]


def records(cohort: CohortView) -> Iterator[tuple[str, Content]]:
    """What a reader turns to with a doubt."""
    claim = cohort.claim
    yield "Timeline", _timeline(cohort)
    if claim.calibration.examples:
        yield "Calibration", _calibration(claim.calibration)
    if cohort.grid:
        yield "Items by arm", _items(cohort.grid, claim)


def _frozen(cohort: CohortView) -> Markup:
    facts: dict[str, Content] = {
        name: [tag("p", text) for text in first_of(texts, MAX_NOTES)]
        for name, texts in cohort.facts.items()
    }
    if scripts := cohort.scripts:
        names = [script.path for script in scripts]
        facts["scripts"] = [
            map(_script, scripts[:MAX_NOTES]),
            first_of(names, MAX_NOTES)[MAX_NOTES:],
            note(READ_SCRIPTS),
        ]
    rows = (tag("div", tag("dt", name), tag("dd", said)) for name, said in facts.items())
    return tag("dl.facts", rows)


def _script(script: Script) -> Markup:
    name: list[Content] = [tag("code", script.path), f" ({script.state})"]
    if not script.lines:
        return tag("p", name, tag("small", script.digest))
    text = tag("ol.code", (tag("li", line) for line in script.lines))
    return tag("details", tag("summary", name), text, tag("small", script.digest))


def _figure(effect: Effect) -> Markup:
    said = tag("p", tag("code", effect.comparison), " ", tag("b", effect.standing))
    return tag("figure", tag("figcaption", said, tag("small", effect.figures)), effect_plot(effect))


def _effects(effects: list[Effect]) -> Content:
    more = first_of([effect.comparison for effect in effects], MAX_PLOTS)[MAX_PLOTS:]
    return [map(_figure, effects[:MAX_PLOTS]), map(note, more)]


def _hypotheses(cohort: CohortView, rulings: Mapping[str, Any]) -> Iterator[Content]:
    for name, ruling in rulings.items():
        word = tag("b", f"{name}: {hypothesis_word(cohort.claim, name)}")
        yield tag("p.hypothesis", word, tag("small", f"Its rule: {rules_text(ruling)}"))
        yield _effects(cohort.effects.get(name, []))


def _accuracy(result: Result) -> Content:
    header, *rows = arm_table(vars(result))
    scored = [arm for arm in result.arms if arm["scored"]]
    drawn: list[list[Content]] = [
        [*row, share_plot(arm["low"], arm["accuracy"], arm["high"])]
        for row, arm in zip(rows, scored, strict=True)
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
