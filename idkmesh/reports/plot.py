"""Inline SVG. Positions are percentages, so a plot fits any width and its text keeps its size."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import LiteralString

from idkmesh_ledger.reports.effects import Effect
from idkmesh_ledger.reports.markup import Markup, tag
from idkmesh_ledger.reports.plain import Figures

_MARGIN = 12  # percent, at each end
_LABEL_WIDTH = 17


def _whiskers(low: str, high: str) -> Iterator[Markup]:
    yield tag("line.range", x1=low, x2=high, y1="50%", y2="50%")
    yield from (tag("line.range", x1=x, x2=x, y1="40%", y2="60%") for x in (low, high))


def share_plot(low: float | None, value: float | None, high: float | None) -> Markup | None:
    """A value and its interval, on a scale from 0 to 1."""
    if low is None or value is None or high is None:
        return None
    return tag(
        "svg.interval",
        tag("line.axis", x1="0", x2="100%", y1="50%", y2="50%"),
        (tag("line.axis", x1=x, x2=x, y1="15%", y2="85%") for x in ("0", "50%", "100%")),
        _whiskers(f"{low:.2%}", f"{high:.2%}"),
        tag("circle", cx=f"{value:.2%}", cy="50%", r="5"),
        aria_hidden="true",  # the row gives the same in figures
    )


def effect_plot(effect: Effect) -> Markup | None:
    """A comparison's plot. Its scale always has 0, so that a small effect does not look large."""
    _, value, low, high, _ = effect.interval or ("", effect.value, None, None, "")
    if value is None:
        return None
    # An end of the interval may be what is compared, and then that gets the solid dot.
    dots: dict[float | None, LiteralString] = {value: "circle.estimate", effect.value: "circle"}
    labelled = [each for each in (effect.value, value, low, high, 0.0) if each is not None]
    x = _scale([*labelled, effect.threshold or 0.0])
    zero = f"{x(0)}%"
    return tag(
        "svg.effect",
        None if effect.threshold is None else _threshold(effect, x(effect.threshold)),
        tag("line.axis", x1="0", x2="100%", y1="50%", y2="50%"),
        tag("line.axis", x1=zero, x2=zero, y1="38%", y2="62%"),
        None if low is None or high is None else _whiskers(f"{x(low)}%", f"{x(high)}%"),
        (tag(dot, cx=f"{x(at)}%", cy="50%", r="5") for at, dot in dots.items() if at is not None),
        _labels(labelled, x, effect.figure),
        role="img",
        aria_label=effect.words,
    )


def _scale(values: list[float]) -> Callable[[float], float]:
    least = Fraction(min(values))  # the difference of two floats can overflow
    span = Fraction(max(values)) - least or 1
    return lambda v: round(_MARGIN + float((Fraction(v) - least) / span) * (100 - 2 * _MARGIN), 2)


def _threshold(effect: Effect, at: float) -> Iterator[Markup]:
    operator = effect.operator
    if operator[0] in "<>":
        start, width = (0, at) if operator[0] == "<" else (at, 100 - at)
        yield tag("rect.met", x=f"{start}%", width=f"{width:.2f}%", y="28%", height="44%")
    yield tag("line.threshold", x1=f"{at}%", x2=f"{at}%", y1="26%", y2="74%")
    yield tag("text", f"{operator} {effect.bar}", x=f"{at}%", y="19%")


def _labels(values: list[float], x: Callable[[float], float], figure: Figures) -> Iterator[Markup]:
    """A label for each value, given most important first. One that would overlap is left out."""
    taken: list[float] = []
    for value in values:
        if all(abs(x(value) - other) >= _LABEL_WIDTH for other in taken):
            taken.append(x(value))
            yield tag("text", figure(value), x=f"{x(value)}%", y="95%")
