"""How a reply takes an answer back, or offers another beside it."""

import re

_INTERJECTIONS = ("Wait", "wait", "Actually", "Hmm", "Oops", "Sorry")
_ADMISSION = r"""[,.!: -]{1,3}
    (?: [Nn]o[,.!:] | I[ ](?:made[ ]a[ ]mistake|was[ ]wrong|meant)
      | [Tt]h(?:at|is)(?:['\u2019]s|[ ]is|[ ]was)[ ](?:wrong|incorrect|not[ ](?:right|correct)) )"""
# Each starts with a plain letter, so that a search can skip most of a text.
_RETRACTIONS = ("Correction:", *(word + _ADMISSION for word in _INTERJECTIONS))
_RETRACTION = re.compile(f"(?:{'|'.join(_RETRACTIONS)})[,.!:; ]*", re.VERBOSE)

_OR = re.compile("r (?<=[ (][Oo]r )")  # from its "r", for the same reason
_OR_MAYBE = re.compile(r"[,.;]? \(?[Oo]r (?:maybe|perhaps|possibly) ")


def after_retractions(text: str) -> str:
    """What follows the last retraction, such as "Wait, no."."""
    last: str = _RETRACTION.split(text)[-1]
    return last


def with_plain_hedges(text: str) -> str:
    """Each hedge as a plain "or", which every match takes for two answers."""
    if not _OR.search(text):
        return text
    lines = text.split("\n")
    return "\n".join(_OR_MAYBE.sub(" or ", line) if _OR.search(line) else line for line in lines)
