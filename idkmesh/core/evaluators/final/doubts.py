"""How a reply takes an answer back, denies it, or offers another beside it."""

import re

# An interjection takes nothing back unless an admission follows: "Wait, let me check" does not.
_INTERJECTIONS = ("Wait", "wait", "Actually", "Hmm", "Oops", "Sorry")
_ADMISSION = r"""[,.!: -]{1,3}
    (?: [Nn]o[,.!:]
      | I[ ](?:made[ ]a[ ]mistake|made[ ]an[ ]error|was[ ]wrong|meant|mis(?:read|c[a-z]+ed))
      | I[ ](?:forgot|missed|overlooked|(?:double[- ]|over|under)counted)
        (?![ ](?:that|the[ ]units?|to[ ](?:check|verify|mention))\b)
      | on[ ](?:second[ ]thoughts?|reflection) (?!.{0,20}[ ]still[ ])
      | [Tt]h(?:at|is)(?:['\u2019]s|[ ]is|[ ]was)[ ](?:wrong|incorrect|not[ ](?:right|correct))
      | [Tt]h(?:at|is)[ ](?:can|does)n?['\u2019]t[ ](?:be|seem|look)[ ](?:right|correct)
      | [Ii]t(?:['\u2019]s|[ ]is|[ ]should[ ]be)(?=[ ][$(*]*(?:[0-9]|[A-Z]\b)) )"""
# Each starts with a plain character, so that a search can skip most of a text.
_RETRACTIONS = (
    *(word + _ADMISSION for word in _INTERJECTIONS),
    r"Correction\**:\**",
    "No,?[ ]wait[,.!:]",
    "Scratch[ ]that",
    "On[ ](?:second[ ]thoughts?|reflection)",
    "I[ ]apologi[sz]e[ ]for[ ](?:the|my)[ ](?:mistake|error)",
    "\u3002不对\uff0c",
)
_RETRACTION = re.compile(f"(?:{'|'.join(_RETRACTIONS)})[,.!:; ]*", re.ASCII | re.VERBOSE)

_OR = re.compile("r (?<=[ (][Oo]r )")  # from its "r", for the same reason
_OR_MAYBE = re.compile(r"[,.;]? \(?[Oo]r (?:maybe|perhaps|possibly) ")
# Only whole numbers of the same thing, and neither as part of a calculation. These are no hedges:
# "150 minutes (or 2 hours)", "1/2, or 0.5" and "half of 8 cats, or 4 cats".
_OR_ANOTHER_NUMBER = re.compile(
    r"""(?=[0-9]) (?: (?<![^ $*]) (?<!of[ ]) (?<![ ][-+*/x][ ]) | (?<=boxed\{) )
    (?P<one>[0-9]+) (?P<closing>(?:[}$*]|\\\))*) (?P<noun>[ ][a-z]+)? (?:[ ]\([^()]{1,60}\))?
    [,.]? [ ]\(?[Oo]r[ ]
    (?:[$*]|\\\()* (?P<other>[0-9]+)
    (?= (?:[$*]|\\\))*
        (?: (?P=noun)\b | [ ](?:if|with|without|depending)\b | [ ]\( | [.,)](?![0-9]) | [ ]*$) )""",
    re.ASCII | re.VERBOSE,
)

# What stands before "answer is" where the reply does not hold that answer.
_SUPPOSING = r"""\b(?: wrong | incorrect | tempting
    | (?: if | whether | unless | (?:suppos|assum)(?:e|ing) | thought
        | (?:might|not|don['\u2019]t)[ ]think )
      (?:[ ]that)?[ ]the(?:[ ]correct)? )[ ]"""
# What stands before a value, a label or a box that the reply does not hold.
DENIAL = rf"""(?aix:
    (?: not | n't | \b(?:nor|neither|rather[ ]than|instead[ ]of|rules?[ ]out|eliminates?) )
    (?:[ ](?:be|really|choose|pick|select|option))*[ ]
    | {_SUPPOSING}answer[ ]is[ ] | 不(?:是|[能应该]*选)[ ]? )"""
_ENDS_SUPPOSING = re.compile(rf"(?aix){_SUPPOSING}\Z")
# Only one against the facts: "If we round, the answer would be 4" gives the reply's own answer.
_CONDITION = re.compile(
    r"(?ai)\botherwise\b|\bif (?:(?:we|you) [a-z]+ed|.*\b(?:were|was|had(?! to)|asked|instead))\b"
)
_OTHER_MEANING = re.compile(r"(?ai)\bif you meant\b")
_ENDS_DENYING = re.compile(rf"{DENIAL}[$*\\(]*\Z", re.ASCII)
# Every denial has one of these, which are far quicker to look for.
_DENIAL_CUE = re.compile("no[tr]|n't|neither|rather|instead|rule|eliminate|answer|不")
_REACH = 40  # characters, within which a supposition or a denial must start
_SENTENCE_REACH = 200  # likewise, a condition


def after_retractions(text: str) -> str:
    """What follows the last retraction, such as "Wait, no."."""
    last: str = _RETRACTION.split(text)[-1]
    return last


def with_plain_hedges(text: str, *, of_numbers: bool) -> str:
    """Each hedge as a plain "or", which every match takes for two answers."""
    if not _OR.search(text):
        return text
    lines = text.split("\n")
    for at, line in enumerate(lines):
        if _OR.search(line):
            lines[at] = _OR_MAYBE.sub(" or ", line)
            if of_numbers:
                lines[at] = _OR_ANOTHER_NUMBER.sub(r"\g<one> or \g<other>\g<closing>", lines[at])
    return "\n".join(lines)


def is_supposed(text: str, start: int) -> bool:
    """Whether the marker at `start` is one as in "if the answer is" or "a wrong answer is"."""
    return _ENDS_SUPPOSING.search(text, max(0, start - _REACH), start) is not None


def is_for_another_case(marker: re.Match[str], *, in_first_line: bool) -> bool:
    """Whether a marker is one as in "If it were dry, the answer would be" or "If you meant"."""
    before = marker.string[max(0, marker.start() - _SENTENCE_REACH) : marker.start()]
    if in_first_line and ". " not in before:
        return False  # no answer has come before it
    condition = _CONDITION if marker[0].endswith(" would be") else _OTHER_MEANING
    return condition.search(before.rpartition(". ")[2]) is not None


def is_denied(text: str, start: int) -> bool:
    """Whether the answer at `start` is one as in "not 18" or "if the answer is 18"."""
    reach = max(0, start - _REACH)
    if not _DENIAL_CUE.search(text[reach:start].lower()):
        return False
    return _ENDS_DENYING.search(text, reach, start) is not None
