"""Words that are written from right to left, kept from reordering what stands beside them."""

import re

from idkmesh_ledger.messages import visible

# The blocks that Unicode keeps for such scripts, so that no version of Python knows better.
_LETTER = "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff]"
# A phrase goes on across a space or a hyphen, and ends at the punctuation of a list or a formula.
RIGHT_TO_LEFT = re.compile(
    f"({_LETTER}(?:[-_ ]?{_LETTER}|[-_]?[0-9]|[\u0300-\u036f\u200c\u200d])*)"
)
_FIRST_STRONG_ISOLATE, _POP_ISOLATE = "\u2068", "\u2069"


def isolated(text: str) -> str:
    """The text as one visible line, with direction marks around each right-to-left phrase.

    Not for text that is to be copied, since the marks would go with it.
    """
    return RIGHT_TO_LEFT.sub(rf"{_FIRST_STRONG_ISOLATE}\1{_POP_ISOLATE}", visible(text))


def is_all_right_to_left(text: str) -> bool:
    """Whether the text has right-to-left words and no others."""
    rest = RIGHT_TO_LEFT.sub("", text)
    return rest != text and not any(map(str.isalpha, rest))


def isolated_whole(text: str) -> str:
    """As `isolated`, for one author's sentence, whose punctuation goes with its words."""
    if is_all_right_to_left(text):
        return _FIRST_STRONG_ISOLATE + visible(text) + _POP_ISOLATE
    return isolated(text)
