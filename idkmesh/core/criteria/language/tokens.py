"""Cuts an expression into tokens. docs/spec/criteria.md, "Grammar".

Every character class is spelled out, since Python's own follow the Unicode version.
"""

import re
from fractions import Fraction
from typing import NamedTuple

from idkmesh_ledger.core.criteria.language.vocabulary import KEYWORDS, NAME
from idkmesh_ledger.messages import shown

MAX_DIGITS = 40
MAX_EXPONENT = 300

_TOKEN = re.compile(
    rf"""(?P<space>[ \t\r\n]+)
    |(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)
    |(?P<name>{NAME.pattern})
    |(?P<text>"[^"]*"|'[^']*')
    |(?P<symbol>[<>=!]=|[-+*/<>=(),.])""",
    re.VERBOSE,
)
# For characters that start no token, but that people are likely to type.
_REMEDIES = {
    "\"'": "Close the quote.",
    "\u2018\u2019\u201c\u201d\u201e": "Use straight quotes.",
    "&|!~": "Write and, or, not.",
    "\u2264\u2265\u2260": "Write <=, >= or !=.",
    "\u2212\u2013\u2014": "Write a minus as -.",
    "%": "Write 85% as 0.85.",
    "^": "Write a power as a product.",
    "\u00a0": "Use an ordinary space.",
}


class ExpressionError(Exception):
    """A fault in an expression, at a column counted from 1. The caller names the expression."""

    def __init__(self, column: int, cause: str) -> None:
        super().__init__(cause)
        self.column = column


class Token(NamedTuple):
    """One word or symbol of an expression."""

    column: int
    kind: str  # number, name, text, end, or the keyword or symbol itself
    text: str  # without the quotes, if it had any


def tokenize(expression: str) -> list[Token]:
    """The expression's tokens, followed by one of the kind "end"."""
    tokens = []
    at = 0
    while at < len(expression):
        match = _TOKEN.match(expression, at)
        if match is None:
            raise _unreadable(expression[at], column=at + 1)
        kind = str(match.lastgroup)
        word = match[0]
        if kind == "symbol" or word in KEYWORDS:
            tokens.append(Token(at + 1, word, word))
        elif kind == "text":
            tokens.append(Token(at + 1, kind, word[1:-1]))
        elif kind != "space":
            tokens.append(Token(at + 1, kind, word))
        at = match.end()
    return [*tokens, Token(at + 1, "end", "")]


def number_of(token: Token) -> Fraction:
    """The exact value of a token of the kind "number"."""
    mantissa, _, exponent_text = token.text.replace("E", "e").partition("e")
    whole, _, places = mantissa.partition(".")
    if len(whole + places) > MAX_DIGITS:
        raise ExpressionError(token.column, f"a number has over {MAX_DIGITS} digits. Round it.")
    if len(exponent_text.lstrip("+-")) > 3 or abs(int(exponent_text or 0)) > MAX_EXPONENT:
        raise ExpressionError(
            token.column, f"write an exponent of at most 3 digits, within {MAX_EXPONENT} of 0."
        )
    exponent = int(exponent_text or 0) - len(places)
    return int(whole + places) * Fraction(10) ** exponent


def _unreadable(character: str, column: int) -> ExpressionError:
    remedies = (remedy for characters, remedy in _REMEDIES.items() if character in characters)
    remedy = next(remedies, "Remove it.")
    return ExpressionError(column, f"cannot read {shown(character)} here. {remedy}")
