"""Numbers and truth values as spreadsheets write them."""

import math
import re

Number = int | float

ABSENT = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "-"})
TRUTH = {
    **dict.fromkeys(("true", "yes", "pass", "passed", "wahr", "vrai", "verdadero"), True),
    **dict.fromkeys(("false", "no", "fail", "failed", "falsch", "faux", "falso"), False),
}

_EITHER_WAY = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_SPACES = " \u00a0\u202f'\u2019"  # these group thousands in every convention that uses them
# By decimal mark: the sign, the whole part, the fraction and the exponent.
_WRITTEN_WITH = {
    mark: re.compile(
        rf"([+-]?)([0-9]*|[1-9][0-9]{{0,2}}(?:[{group}{_SPACES}][0-9]{{3}})+)"
        rf"(?:[{mark}]([0-9]*))?(?:[eE]([+-]?[0-9]{{1,3}}))?"
    )
    for mark, group in (".,", ",.")
}


def reads_either_way(value: object) -> bool:
    """Whether the value is a text like 1,234 or 1.234, whose mark may be decimal or thousands."""
    return type(value) is str and bool(_EITHER_WAY.fullmatch(value))


def simplest(number: float) -> Number:
    """The number as an int if it is whole, so that 5.0 and 5 are one value."""
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def decimal_mark(value: object) -> str | None:
    """The decimal mark that this text can only be read with, if there is one."""
    if type(value) is not str:
        return None
    marks = [mark for mark, pattern in _WRITTEN_WITH.items() if pattern.fullmatch(value)]
    return marks[0] if len(marks) == 1 else None


def number_written_with(mark: str, text: str, is_percentage: bool) -> Number | None:
    """The number that the text spells with this decimal mark; None if it spells none.

    Raises ValueError, with the end of a message, for a number that is too large.
    """
    match = _WRITTEN_WITH[mark].fullmatch(text)
    if not match:
        return None
    sign, whole, fraction, exponent = match.groups("")
    if not whole and not fraction:
        return None
    digits = re.sub("[^0-9]", "", whole)
    power = int(exponent or 0) - (2 if is_percentage else 0)
    number = float(f"{sign}0{digits}.{fraction}e{power}")
    if not math.isfinite(number):
        raise ValueError("is too large to be a finite number. Correct it.")
    return simplest(number)
