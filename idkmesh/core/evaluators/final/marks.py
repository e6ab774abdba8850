"""What a reply marks as its answer: with a tag, in a box, or after a marker such as "Answer:"."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from idkmesh_ledger.core.evaluators.final.characters import SPACE
from idkmesh_ledger.core.evaluators.final.doubts import is_denied, is_for_another_case, is_supposed
from idkmesh_ledger.core.evaluators.final.traces import may_have_tag

MAX_SPAN = 1000  # characters that are read after a marker
MAX_MARKS = 16  # earlier ones are not tried
MAX_JOINED_BOXES = 16

_TAGS = (
    ("<answer>", "</answer>"),
    ("<ANSWER>", "</ANSWER>"),
    ("<final_answer>", "</final_answer>"),
    ("<|begin_of_box|>", "<|end_of_box|>"),
)
# An empty box only repeats the prompt.
_TO_LAST_BOX = re.compile(r".*\\(?=boxed(?!\{\})|fbox|framebox)", re.DOTALL)
_BOX_OPENING = re.compile(r"\\[a-z]+(?: *\{| ([^ ${}]+))")  # LaTeX lets one word go unbraced
_BRACES = re.compile(r"\\.|[{}]", re.DOTALL)
_BETWEEN_BOXES = re.compile(
    r"(?:[ $*,;=]|\\[()]|\\quad|\\text\{|\}|and|[a-z](?= ?=)|[和或]|or)+"
    r"|[ \n$*\\\]]*or[ \n$*\\\[]*"  # only "or" joins boxes on separate lines
    r"|[ $*\\)]* if [^.\n]{1,60} or [ $*\\(]*"
)

_COLON = "[:\uff1a]"
_IS = r"""(?:is|are|(?:would|should|must|will|seems[ ]to|appears[ ]to)[ ]be)\b
    (?![ ](?:not|correct|incorrect|wrong|right)\b)"""
_ANSWER = rf"""
    (?P<final>final[ _]|最终)?
    (?: answers? (?: [*_"' ]{{0,4}} (?P<colon>{_COLON}|(?<=[ ])[-\u2013\u2014][ ])
                   | (?:[ ]to[ ][^.]{{1,60}}?)? [*_]{{0,2}} [ ] {_IS}
                   | (?P<title>[*_ \r]{{0,4}}$) )
      | 答案 [*\u3011 ]{{0,3}} (?: (?P<han_colon>{_COLON}|(?<=\u3011)) | (?:应该?|就)?[是为选] ) )
    | ^\#{{4}}(?!\#) (?=[^A-Za-z]*$|[ ]*[^ \r]+[ \r]*$)
"""
_OPTION = rf"""
    | (?:correct|best|right|closest|final|appropriate|accurate|answer)[ ](?:option|choice|letter)
      (?:[*_]{{0,2}}{_COLON}|s?[*_]{{0,2}}[ ]{_IS}) | correct[ ](?:option|choice)s{_COLON}
    | \b(?:I|we)(?:'d|'ll|[ ]would|[ ]will)?[ ](?:choose|pick|select|go[ ]with)\b
    | (?:故|(?<!不)应|所以|因此|本题)选择? | 正确的?选项[是为有]?
"""


class Marker(NamedTuple):
    pattern: re.Pattern[str]
    cues: tuple[str, ...]  # every match has one of these, which are far quicker to look for


_FLAGS = re.ASCII | re.IGNORECASE | re.VERBOSE
MARKER = Marker(re.compile(_ANSWER, _FLAGS), ("answer", "答案", "####"))
OPTION_MARKER = Marker(
    re.compile(_ANSWER + _OPTION, _FLAGS),
    (*MARKER.cues, "option", "choice", "letter", "choose", "pick", "select", "go with", "选"),
)

_AFTER_MARKER = re.compile(rf"(?:[*_]{{0,2}} ?{_COLON})?(?:[*_]{{1,2}}(?![^{SPACE}]))?[{SPACE}]*")
_BLANK_LINE = re.compile(r"\n[ \r]*\n")
_NUMBERED_STEP = re.compile(r"[0-9]+[.)] [*A-Za-z]|1[.)] +[^ \r\n]")
_JSON_VALUE = re.compile(r' *("(?:[^"\\\n]|\\.)*"|null)[ \r\n]*[,}]')
_REMARK = re.compile(r"(?ai)\n[*# ]*(?:explanation|reason|note|check|verif|justif)[a-z]*\**:")


class Box(NamedTuple):
    content: str  # empty if the box is denied, or never closed
    end: int


class Mark(NamedTuple):
    """A marker, and what follows it."""

    span: str  # the rest of its line or, if that is empty, the next paragraph
    section: str | None  # after a heading, all that follows it up to a remark. Else None
    is_final: bool  # it says "final answer"


def tagged(text: str) -> str | None:
    """What the last answer tag holds. Its closing is often a stop word, and then absent."""
    for opening, closing in _TAGS if may_have_tag(text) else ():
        _, found, rest = text.rpartition(opening)
        if found:
            return rest.partition(closing)[0]
    return None


def last_box(text: str) -> Box | None:
    """The last box. Those just before it, as in "[1] or [2]", are one answer with it."""
    start = _box_before(text, len(text))
    if start < 0:
        return None
    last = _box_at(text, start)
    if last is None or not last.content:
        return last
    contents = [last.content]
    while len(contents) < MAX_JOINED_BOXES:
        earlier_start = _box_before(text, start)
        earlier = _box_at(text, earlier_start)
        if earlier is None or not _BETWEEN_BOXES.fullmatch(text, earlier.end, start):
            break
        contents.insert(0, earlier.content)
        start = earlier_start
    return Box("" if is_denied(text, start) else ", ".join(dict.fromkeys(contents)), last.end)


def _box_before(text: str, end: int) -> int:
    """Where the last box before `end` starts, or -1."""
    found = _TO_LAST_BOX.match(text, 0, end) if "box" in text[:end] else None
    return found.end() - 1 if found else -1


def _box_at(text: str, start: int) -> Box | None:
    opening = _BOX_OPENING.match(text, start) if start >= 0 else None
    if opening is None:
        return None
    if opening[1]:
        return Box(opening[1], opening.end())
    depth = 1
    for brace in _BRACES.finditer(text, opening.end()):
        depth += (brace[0] == "{") - (brace[0] == "}")
        if not depth:
            return Box(text[opening.end() : brace.start()].strip(SPACE), brace.end())
    return Box("", len(text))


def marks(text: str, marker: Marker) -> Iterable[Mark]:
    """The last markers that something follows, from the last to the first."""
    lowered = text.lower()  # only to skip lines, so no table of Python's can change a result
    cues = [cue for cue in marker.cues if cue in lowered]
    return islice(_marks(text, marker.pattern, cues), MAX_MARKS) if cues else ()


def _marks(text: str, pattern: re.Pattern[str], cues: list[str]) -> Iterator[Mark]:
    line_end = len(text)
    for line in reversed(text.split("\n")):
        line_start = line_end - len(line)
        line_end = line_start - 1
        if not any(map(line.lower().__contains__, cues)):
            continue
        for found in reversed(list(pattern.finditer(line))):
            is_title = found["title"] is not None
            if is_title and line[: found.start()].strip("#*_ ") not in ("", "The", "Correct"):
                continue  # a sentence that merely ends with the word
            if is_supposed(line, found.start()):
                continue
            if is_for_another_case(found, in_first_line=not line_start):
                continue
            is_heading = bool(is_title or found["colon"] or found["han_colon"])
            after = text[line_start + found.end() :]
            is_final = bool(found["final"])
            field = _field(after, is_final) if found[0].endswith('":') else None
            if mark := field or _mark(after, is_heading, is_final):
                yield mark


def _field(after: str, is_final: bool) -> Mark | None:
    """In JSON, the answer ends where its string does, and a backslash is written twice."""
    found = _JSON_VALUE.match(after, 0, MAX_SPAN)
    if found is None:
        return None
    value = found[1].replace("\\\\", "\\")
    return Mark(value, value, is_final)


def _mark(after: str, is_heading: bool, is_final: bool) -> Mark | None:
    rest = _AFTER_MARKER.sub("", after, count=1)
    if not rest:
        return None
    is_on_later_line = "\n" in after[: len(after) - len(rest)]
    if not is_on_later_line:
        span = rest[:MAX_SPAN].partition("\n")[0]
    elif _NUMBERED_STEP.match(rest):
        span = ""
    else:
        span = _BLANK_LINE.split(rest[:MAX_SPAN], maxsplit=1)[0]
    section = _REMARK.split(rest, maxsplit=1)[0] if is_heading else None
    return Mark(span, section, is_final)
