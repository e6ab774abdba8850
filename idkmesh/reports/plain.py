"""Numbers and names, made short enough to show, and no shorter than tells them apart."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import Decimal

_MOST_DIGITS = 17  # these tell any two floats apart
_WRITTEN_OUT = 1e15  # a larger number gets an exponent
# An end of Tango's interval is often an end of Wilson's, but for the rounding that the rules fix.
_SLACK, _RELATIVE_SLACK = 1e-9, 1e-8


class Figures:
    """Rounds numbers that are shown together. No two of them read alike, unless they are equal.

    Two of the `computed` ones also count as equal if they differ only by the rounding of a method.
    """

    def __init__(
        self,
        together: Iterable[float | None] = (),
        digits: int = 4,
        *,
        computed: Iterable[float] = (),
    ) -> None:
        self._computed = sorted(set(computed))
        self._together = sorted({value for value in together if value is not None})
        self._fewest_digits = digits

    def beside(self, *others: float | None) -> "Figures":
        """A formatter that keeps `others` apart, from each other and from the known numbers."""
        given = [value for value in others if value is not None]
        nearest = (other for value in given for other in self._neighbours(value))
        apart = (other for other in nearest if not self._is_among(other, given))
        return Figures([*given, *apart], self._fewest_digits)

    def __call__(self, value: float | None) -> str:
        if value is None:
            return "undefined"
        if value == int(value) and abs(value) < _WRITTEN_OUT:
            return f"{int(value):,}"
        enough = (n for n in range(self._fewest_digits, _MOST_DIGITS) if self._tells(value, n))
        text = f"{value:.{next(enough, _MOST_DIGITS)}g}"
        return f"{Decimal(text):,f}" if 1 <= abs(value) < _WRITTEN_OUT else text

    def range(self, low: float | None, high: float | None) -> str:
        return f"{self(low)} to {self(high)}"

    def _tells(self, value: float, digits: int) -> bool:
        """Whether so many digits tell the value from a whole number, and from its neighbours."""
        rounded = _rounded(value, digits)
        if value != int(value) and rounded == rounded.to_integral_value():
            return False
        return all(_rounded(other, digits) != rounded for other in self._neighbours(value))

    def _neighbours(self, value: float) -> list[float]:
        computed = _around(self._computed, value, self._slack(value))
        return [*_around(self._together, value, 0), *computed]

    def _is_among(self, value: float, others: list[float]) -> bool:
        return any(abs(value - other) <= self._slack(value) for other in others)

    def _slack(self, value: float) -> float:
        """How near a computed number must be to count as equal to this one."""
        is_exact = bisect_left(self._together, value) < bisect_right(self._together, value)
        return 0 if is_exact else min(_SLACK, abs(value) * _RELATIVE_SLACK)


def _around(known: list[float], value: float, slack: float) -> list[float]:
    """The nearest sorted number on each side of `value`, of those further off than `slack`."""
    below, above = bisect_left(known, value - slack), bisect_right(known, value + slack)
    return [*known[max(below - 1, 0) : below], *known[above : above + 1]]


def _rounded(value: float, digits: int) -> Decimal:
    return Decimal(f"{value:.{digits}g}")


def setting(value: float) -> str:
    """A number that somebody chose, such as a tolerance. It is never rounded."""
    return repr(value).removesuffix(".0")


def percent(share: float) -> str:
    return f"{(Decimal(repr(share)) * 100).normalize():f}%"


def shortened(names: Iterable[str], limit: int, gap: str = "…") -> dict[str, str]:
    """Each name less its middle, if it is too long. Those that would then be equal stay whole."""
    end = (limit - len(gap)) // 2
    start = limit - len(gap) - end
    cut = {name: name if len(name) <= limit else name[:start] + gap + name[-end:] for name in names}
    uses = Counter(cut.values())
    return {name: short if uses[short] == 1 else name for name, short in cut.items()}


def listed(texts: Sequence[str], joint: str = "and") -> str:
    """As in "A, B and C"."""
    return f" {joint} ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]]))


def first_of(texts: Sequence[str], limit: int) -> list[str]:
    """The first `limit` texts, and then one that says how many are left out."""
    more = len(texts) - limit
    return [*texts[:limit], f"and {more:,} more, which are left out"] if more > 0 else list(texts)
