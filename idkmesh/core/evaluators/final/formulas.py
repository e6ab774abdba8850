"""The formulas in a line of prose. A formula is a run of words that are not prose.

It is taken whole, so that no answer is ever a fragment: the 4 of "1/4", "2^4" or "4 million".
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from idkmesh_ledger.core.evaluators.final import units
from idkmesh_ledger.core.evaluators.final.spelling import SCALES

_LETTER = "[A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u024f]"
_CHARACTER = "[!-~\u00a3-\u024f\u03b1-\u03c9\u2070-\u20ac\u2150-\u215e\u2200-\u22ff]"
# What goes on with a number, though it has spaces or other characters.
_AFTER_A_DIGIT = "(?<=[0-9])(?: ?[百千万亿]+[克米]?| and a half)|(?<=[0-9$]) ?[和或] ?(?=[-0-9$])"
_COMMAND = r"\\[a-z]+ ?\{[^{}]*\}"  # its argument may have spaces
_ANYWHERE = ("negative", "pi", "sqrt", "infinity", "sin", "cos", "tan", "ln", "log")
# Most words are such prose. It starts no formula, and the pattern is quickest to tell.
_PLAIN = rf"(?=[A-Za-z]{{2}})(?!(?ai:{'|'.join(_ANYWHERE)}))[A-Za-z]+[.,:]?(?![^ ])"
_PART = f"[0-9A-Za-z]+|{_COMMAND}|{_CHARACTER}|{_AFTER_A_DIGIT}"
_WORD = re.compile(f"(?P<word>(?P<plain>{_PLAIN})|(?:{_PART})+)|[^ ]")
_PROSE = re.compile(
    rf"""[(\[*_"'`]*
    ({_LETTER}{{2,}}(?:-{_LETTER}{{2,}})*(?:'{_LETTER}+)?|I'[a-z]+|[aAI](?=[ ][a-z]{{2}}))
    [)\]}}*_"'`.,;:!?]*(?!{_CHARACTER})""",
    re.VERBOSE,
)
_JOINING = ("and", "or", "to", "times", "plus", "minus", "over")
_AFTER_A_VALUE = {*_JOINING, "more", "less", "fewer", "square", "cubic", *units.ARITHMETIC}
_NEVER = ("in", "per", "not", "than")
_LAST_WORD = re.compile(r"[A-Za-z]{3,}[*.!]*(?: *$|(?<=[.!]) )")
_ENDS_FORMULA = re.compile(r"(?:(?<!\\)[.;:?!]|^[A-Za-z]{2,},)[*\"]{0,3}$")
_DANGLING = re.compile(rf"^(?:[-*] |[ *\"'`,;:#]|\.(?![0-9]))+|,? (?:{'|'.join(_JOINING)})$")
_DELIMITER = re.compile(r"(\\\\|\\\$)|\\[()\[\]]|\$|\*\*(?![0-9(])|(?<![0-9a-z)])\*\*")
# A sum with a variable, a root or pi. The x of "(4 x 4 + 2)" and the m of "(5 m + 3 m)" are none.
_SYMBOL = r"(?:\\?(?:sqrt|pi)|[\u221a\u03c0]|(?<![0-9] )[a-z](?![a-z]| ?[0-9]))"
_NUMERIC = r"[-+*/^0-9 .{}\u00b2\u00b3]*"
_FACTOR = re.compile(rf"\((?=[^()]*[-+]){_NUMERIC}(?:{_SYMBOL}{_NUMERIC})+\)")
_BOLD = re.compile(r"(?:^|[ $])\*\*")


class Formula(NamedTuple):
    start: int
    run: str  # its words, as the line has them

    def is_bold(self) -> bool:
        """Whether Markdown's bold starts in it."""
        return _BOLD.search(self.run) is not None

    def text(self) -> str:
        """Without the punctuation, Markdown and brackets that belong to its sentence."""
        if self.run.isascii() and self.run.isdigit():  # most are, and this is quicker
            return self.run
        text = _DANGLING.sub("", self.run.rstrip(" *\"'`.,;:!?"))
        text = _DELIMITER.sub(r"\1", text).strip(" ").rstrip(".,")
        unclosed = sum(map(text.count, "([{")) - sum(map(text.count, ")]}"))
        if unclosed:
            text = text.strip("([{ ") if unclosed > 0 else text.rstrip(")]} ")
        return text


def formulas(line: str) -> Iterator[Formula]:
    """Each formula in a plain line."""
    start = end = 0
    previous = ""  # the last word of the formula so far, if there is one
    for word in _WORD.finditer(line):
        if previous and (_are_parted(previous, word) or not _belongs(word, previous)):
            yield Formula(start, line[start:end])
            previous = ""
        if previous or (not word["plain"] and _belongs(word, previous)):
            start = start if previous else word.start()
            previous, end = word[0], word.end()
    if previous:
        yield Formula(start, line[start:end])


def _are_parted(previous: str, word: re.Match[str]) -> bool:
    """Whether a sentence or a clause ends between two words, or an aside starts."""
    is_operator = previous in ("*", "**")  # and not the end of bold
    ends_value = previous[-1] in "0123456789*$" and not is_operator
    # As in "18 (9 + 9)" and "150 minutes (2.5 hours)".
    is_aside = word[0][0] == "(" and (ends_value or units.is_known(previous))
    if is_aside and previous[-1] not in "*$" and _FACTOR.match(word.string, word.start()):
        return False  # as in "2 (x + 1)"
    return is_aside or _ENDS_FORMULA.search(previous) is not None


def _belongs(word: re.Match[str], previous: str) -> bool:
    """Whether a word is part of a formula. `previous` is that formula's last word, if any."""
    if not word["word"]:
        return False
    prose = _PROSE.match(word.string, word.start())
    if prose is None:
        return True
    letters = prose[1].lower() if prose[1].isascii() else ""
    if letters in _ANYWHERE:
        return True
    if not previous or letters in _NEVER or prose.start(1) > word.start():
        return False
    if letters in _AFTER_A_VALUE or letters.removesuffix("s") in SCALES or units.is_known(letters):
        return True
    # Any word may be a unit, if it follows a number and ends the sentence.
    return previous[-1] in "0123456789" and bool(_LAST_WORD.match(word.string, word.start()))
