"""The parts of an unmarked reply whose numbers are not its answer."""

import re

_REMARK = re.compile(
    r"""\n[ \r]*\n[*_#>( ]*
    (?: (?:note|(?:quick[ ]|double-)?check|verify|verification)[*_]*:
      | if[ ]you(?:(?:['\u2019]d|[ ]would)?[ ](?:like|want),|[ ]meant)
      | let[ ]me[ ]know[ ]if[ ]you | would[ ]you[ ]like )
    .*(?:\n(?![ \r]*\n).*)*""",
    re.ASCII | re.IGNORECASE | re.VERBOSE,
)
_CONCLUSION = re.compile(r"(?ai)\b(?:so|therefore|thus|hence)\b.{0,80}(?:\*\*|(?:must|should) be)")
_FIRST_OF_A_LIST = re.compile(r"(?m)^[*# ]*1[.)]\** +[^ \r\n]")
_LIST_NUMBER = re.compile(r"(?m)^([*# ]*)[0-9]{1,2}[.)](?=\** +[^ \r\n])")
_BRACKETS = re.compile(r" \((?![Aa]ctually)[^()]*\)")  # a correction is no aside
# Not a command, a function or the end of an interval, as in (0, infinity).
_PROSE_WORD = re.compile("[ (](?!sqrt|sin |cos |tan |log |inf)[A-Za-z]{3}")


def without_remarks(text: str) -> str:
    """Less each later paragraph that is a note, a check or an offer, and draws no conclusion."""
    if "\n" not in text:
        return text
    return _REMARK.sub(lambda found: found[0] if _CONCLUSION.search(found[0]) else "", text)


def without_list_numbers(text: str) -> str:
    """Less the numbers that start the lines of a list, if one starts with "1."."""
    may_have_list = "1." in text or "1)" in text  # this is quicker
    has_list = may_have_list and _FIRST_OF_A_LIST.search(text)
    return _LIST_NUMBER.sub(r"\1", text) if has_list else text


def without_asides(line: str) -> str:
    """Less the brackets that hold prose, as in "11 balls (5 old and 6 new)"."""
    return _BRACKETS.sub(lambda found: "" if _PROSE_WORD.search(found[0]) else found[0], line)
