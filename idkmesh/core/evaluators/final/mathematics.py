"""The matches that compare values: `math` and `number`."""

import re
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import TypeVar

from idkmesh_ledger.core.evaluators.final import asides
from idkmesh_ledger.core.evaluators.final.characters import SPACE, plain
from idkmesh_ledger.core.evaluators.final.doubts import is_denied
from idkmesh_ledger.core.evaluators.final.expressions import TOKEN
from idkmesh_ledger.core.evaluators.final.finding import IN_DOUBT, Match
from idkmesh_ledger.core.evaluators.final.formulas import Formula, formulas
from idkmesh_ledger.core.evaluators.final.marks import MAX_SPAN
from idkmesh_ledger.core.evaluators.final.quantities import are_same, quantities_in
from idkmesh_ledger.core.evaluators.final.spelling import respelled
from idkmesh_ledger.core.evaluators.final.texts import MAX_FORM, shortened

_Result = TypeVar("_Result")

# Most answers are such a number. It needs none of the steps, and each method skips them for it.
_DECIMAL = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")
_LEAD_IN = re.compile(
    r"(?ai)(?:[ ,]|(?:approximately|about|exactly|therefore|thus|indeed|simply|equal to)\b|约)*"
)
_VALUE = re.compile(r"[0-9\u00bc-\u00be\u03c0\u221e\uff10-\uff19]|\\[a-z]")
_CALCULATION = re.compile(r"[0-9 .,+*/x()-]*[0-9][ )]*=")
# After these a value is only a part of what is said.
_NOT_ITSELF = re.compile(r"(?:than|except|minus|twice|(?:root|half) of|负|根号|分之|[大小]于) ?$")
# In "xy + 1" the letters read as a word, and the rest of the sum is no value of its own.
_REST_OF_A_SUM = re.compile(r"(?a)(?<=\b[a-z]{2} )(?<!is |be |so )[-+] [^=]*\Z")
# As in "Shall I try 3 more?"
_LAST_QUESTION = re.compile(rf"(?:^|(?<=[.!\n])) ?[A-Z][^.!?\n]*\?[{SPACE}]*\Z")
_WHAT_WAS_ASKED = re.compile(r"[-+*/|A-Za-z ]+=")  # as in "m + n = 5"
# As in \boxed{\textbf{(C) } 4}, the way in which solutions to contest problems end.
_OPTION_LABEL = re.compile(r"\A *\\(?:text|math)[a-z]*\{\([A-E]\)[ \\]*\}(?:[ ~]|\\[ ,;])*")
_ROW_OF_TOTALS = re.compile(r"(?ai)\|[ *]*total\b")
_GOES_ON = re.compile("[+*/=x] ")
_FEW_WORDS = re.compile(r"""[*"]*([A-Za-z]+(?: [A-Za-z]+){0,3})[*"]*(?:\.(?:\*\*)?(?: |$)|$)""")
_DECIMAL_COMMA = re.compile(r"(-?(?:[0-9]+|[0-9]{1,3}(?:[. ][0-9]{3})+)),([0-9]+)(?![0-9,.])")


def _remembered(work: Callable[[str], _Result]) -> Callable[[str], _Result]:
    """Every arm is held against the same key. Long answers are rare, and would fill the memory."""
    remembering = lru_cache(maxsize=2**14)(work)

    def _recall(answer: str) -> _Result:
        return remembering(answer) if len(answer) <= 32 else work(answer)

    return _recall


_respelled = _remembered(respelled)
_quantities_in = _remembered(quantities_in)


class Math(Match):
    _tolerance = Fraction(0)

    def in_box(self, content: str) -> str:
        return _OPTION_LABEL.sub("", content) or content

    def after_marker(self, span: str) -> str | None:
        if _DECIMAL.fullmatch(number := span.removesuffix(".")):
            return number
        line = plain(span)
        if line.startswith(("\\[", "$$")):  # a displayed formula, which may have several lines
            line = line.replace("\n", " ")
        elif line.startswith(("- ", "* ")):  # a list, whose first line is only a part of it
            line = line.replace("\n" + line[:2], ", ")
        line = _LEAD_IN.sub("", line.partition("\n")[0], count=1)
        found = formulas(line)
        first = next(found, None)
        if first is None or first.start or not (formula := first.text()):
            return self._words(line)
        # The working may start here, and the answer come at its end.
        second = next(found, None)
        if _CALCULATION.match(formula) or (second and _GOES_ON.match(line, second.start)):
            return None
        return formula

    def unmarked(self, text: str) -> str | None:
        if _DECIMAL.fullmatch(text):
            return text
        text = asides.without_list_numbers(asides.without_remarks(text))
        if text.rstrip(SPACE).endswith("?"):
            text = _LAST_QUESTION.sub("", text)
        line = _last_line_with_a_value(text)
        if _ROW_OF_TOTALS.match(line):
            line = line.replace("|", ";")  # its bars part cells, and are no absolute value
        if " (" in line and _VALUE.search(statement := asides.without_asides(line)):
            line = statement
        found = list(formulas(line))
        is_whole_reply = "\n" not in text and len(text) <= MAX_SPAN
        if is_whole_reply and len(found) == 1 and _is_all_of(found[0], line):
            return line
        in_bold = list(filter(Formula.is_bold, found)) if "**" in line else []
        for formula in reversed(found + in_bold):
            if value := _stated_value(formula, line):
                return value
        return (self._words(line) if is_whole_reply else None) or IN_DOUBT

    def _words(self, line: str) -> str | None:
        """An answer such as "no solution"."""
        words = _FEW_WORDS.match(line)
        return words[1] if words else None

    def form(self, answer: str) -> str | None:
        if len(answer) > MAX_FORM:
            return shortened(answer)
        return answer if _DECIMAL.fullmatch(answer) else shortened(_respelled(answer)) or None

    def agree(self, given: str, right: str) -> bool:
        if given == right:
            return True
        if _DECIMAL.fullmatch(given) and _DECIMAL.fullmatch(right):
            is_equal = Decimal(given) == Decimal(right)
            if is_equal or not self._tolerance:
                return is_equal
        if max(len(given), len(right)) > MAX_FORM:  # a digest
            return False
        if TOKEN.findall(given) == TOKEN.findall(right):
            return True
        if "=" not in right and (asked := _WHAT_WAS_ASKED.match(given)):
            given = "x=" + given[asked.end() :]
        return are_same(_quantities_in(given), _quantities_in(right), self._tolerance)


class Number(Math):
    """One rational number, with or without a unit."""

    def __init__(self, tolerance: float) -> None:
        self._tolerance = Fraction(repr(tolerance))

    def _words(self, line: str) -> None:
        return None

    def form(self, answer: str) -> str | None:
        if len(answer) <= MAX_FORM and _DECIMAL.fullmatch(answer):
            return answer
        text = super().form(answer)
        if text is None or len(text) > MAX_FORM:
            return None
        # There are no lists or equations here, so a comma marks decimals, and "=" a result.
        if not re.search("[,<>]|!=", text):
            text = text.replace("\\approx", "=").rpartition("=")[2].lstrip(" ")
        if decimal := _DECIMAL_COMMA.match(text):
            text = f"{re.sub('[. ]', '', decimal[1])}.{decimal[2]}{text[decimal.end() :]}"
        if _DECIMAL.fullmatch(text):
            return text
        quantities = _quantities_in(text)
        return text if len(quantities) == 1 and not quantities[0].value.factors else None


def _last_line_with_a_value(text: str) -> str:
    """Or else the last line. It is plain, and of a long one only the last words are kept."""
    earlier, _, line = text.rpartition("\n")
    if not _VALUE.search(line):
        line = next(filter(_VALUE.search, reversed(earlier.split("\n"))), line)
    line = plain(line).strip(" ")
    return line if len(line) <= MAX_SPAN else line[-MAX_SPAN:].partition(" ")[2]


def _stated_value(formula: Formula, line: str) -> str | None:
    text, before = formula.text(), line[max(0, formula.start - 10) : formula.start]
    if not _VALUE.search(text) or _NOT_ITSELF.search(before) or is_denied(line, formula.start):
        return None
    if _REST_OF_A_SUM.match(line, formula.start, formula.start + len(formula.run)):
        return None
    return text


def _is_all_of(formula: Formula, line: str) -> bool:
    """Whether the line has no prose around this formula."""
    return not formula.start and line.rstrip(" .!").endswith(formula.text()[-1:] or "\n")
