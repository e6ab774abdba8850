"""Unicode 17's NFC, on cases worked out from annex 15, so that Python 3.11 checks it too."""

import pytest

from idkmesh_ledger.core.model.answers import version_dependent_text
from idkmesh_ledger.core.model.unicode_17 import renormalised

LETTER, DOTTED = "\U000105d2", "\U000105c9"  # of Todhri. The second is the first with a dot above
DOT_ABOVE, ACUTE, PEPET = "\u0307", "\u0301", "\u0897"  # of class 230. The last is new
DOT_BELOW = "\u0323"  # of class 220
E, AI = "\U00016d67", "\U00016d68"  # vowel signs of Kirat Rai, of class 0. Two Es make an AI

CASES = {
    "neighbours compose": (LETTER + DOT_ABOVE, DOTTED),
    "past a lower mark": (LETTER + DOT_BELOW + DOT_ABOVE, DOTTED + DOT_BELOW),
    "not past an equal mark": (LETTER + ACUTE + DOT_ABOVE, LETTER + ACUTE + DOT_ABOVE),
    "two starters compose": ("x" + E + E, "x" + AI),
    "but not past a mark": (E + ACUTE + E, E + ACUTE + E),
    "a new composite is taken apart first": (E + AI, AI + E),
    "and so is an old one": ("\xe1" + PEPET + DOT_BELOW, "\u1ea1" + ACUTE + PEPET),
}


@pytest.mark.parametrize("name", CASES)
def test_a_text_is_decomposed_ordered_and_composed(name):
    text, expected = CASES[name]
    assert renormalised(text) == expected


def test_only_an_answer_with_a_changed_character_is_kept_for_the_reveal():
    answers = ["yes", "\xe9", "\U0001fae8", DOTTED]
    assert list(map(version_dependent_text, answers)) == ["", "", "", DOTTED]
