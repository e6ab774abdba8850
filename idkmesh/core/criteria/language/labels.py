"""The verdict labels that are reserved, and those that a reader could take for one another.

Unicode 3.2 decides, since Python ships it unchanged and a rule must never change its answer.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Final
from unicodedata import ucd_3_2_0 as unicode

PASS: Final = "PASS"  # what a gate asks for, and a later arm needs to be a baseline
# Only the ledger gives these.
INCOMPLETE: Final = "INCOMPLETE"
UNDEFINED: Final = "UNDEFINED"
DESCRIPTIVE: Final = "DESCRIPTIVE"
RESERVED = (INCOMPLETE, UNDEFINED, DESCRIPTIVE, "CONTESTED")

_WELL_KNOWN = ("PASS", "FAIL", *RESERVED)
_WILDCARD = "\0"  # stands for a character that might pass for any letter, or not show at all
_BLANK_LETTERS = "\u115f\u1160\u2800\u3164\uffa0"
# Scripts whose letters, but for those below, nobody takes for Latin ones.
_DISTINCT_SCRIPTS = {
    *("ARABIC", "BENGALI", "CJK", "CYRILLIC", "DEVANAGARI", "GREEK"),
    *("HANGUL", "HEBREW", "HIRAGANA", "KATAKANA", "TAMIL", "THAI"),
}
_TO_LATIN_TWINS = str.maketrans(
    "\u0410\u0412\u0421\u0415\u041d\u0406\u0408\u041a\u041c\u041e\u0420\u0405\u0422\u0425\u0423"
    "\u0430\u0441\u0435\u0456\u0458\u043e\u0440\u0455\u0445\u0443\u04c0\u0501"
    "\u0391\u0392\u0395\u0396\u0397\u0399\u039a\u039c\u039d\u039f\u03a1\u03a4\u03a5\u03a7\u03dc"
    "\u03b1\u03b9\u03bd\u03bf\u03c1",
    "ABCEHIJKMOPSTXYaceijopsxyIdABEZHIKMNOPTYXFaivop",
)
_TO_ASCII_TWINS = str.maketrans("L1|05", "IIIOS")


def lookalikes(*rulings: Iterable[str]) -> Iterator[str]:
    """A sentence for each label that reads like another of its ruling, or like a well-known one.

    Each argument has the labels of one ruling.
    """
    for ruling in rulings:
        labels = list(dict.fromkeys(ruling))
        for label in labels:
            mistaken_for = _first_lookalike(label, labels)
            if mistaken_for is not None:
                yield f"the label {label!a} reads like {mistaken_for!a}"


def _first_lookalike(label: str, labels: list[str]) -> str | None:
    # "pass" is a fair way to write PASS, unless both are there.
    in_capitals = label.upper() if label.isascii() else label
    well_known = [other for other in _WELL_KNOWN if other != in_capitals]
    for other in (*well_known, *labels):
        if other != label and _passes_for(label, other):
            return other
    return None


@lru_cache(maxsize=1024)  # each later arm has the same labels
def _passes_for(label: str, other: str) -> bool:
    """Whether `label` can look like `other`, with each wildcard as one character or as none."""
    wanted = _skeleton(other)
    if _WILDCARD in wanted:
        return False
    matched = {0}  # how many characters of `wanted` the label so far could stand for
    for character in _skeleton(label):
        one_more = {
            count + 1
            for count in matched
            if count < len(wanted) and character in (_WILDCARD, wanted[count])
        }
        matched = one_more | matched if character == _WILDCARD else one_more
    return len(wanted) in matched


def _skeleton(label: str) -> str:
    """The label without marks or spaces, and with one spelling for characters that look alike."""
    skeleton = []
    for character in unicode.normalize("NFKD", label).translate(_TO_LATIN_TWINS):
        category = unicode.category(character)
        if category.startswith(("M", "Z", "Cf")) or character in _BLANK_LETTERS:
            continue
        if character.isascii():
            skeleton.append(character.upper().translate(_TO_ASCII_TWINS))
        else:
            script = unicode.name(character, "?").split()[0]
            skeleton.append(character if script in _DISTINCT_SCRIPTS else _WILDCARD)
    return "".join(skeleton)
