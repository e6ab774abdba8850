"""`extract = "final"`: the order in which a reply's answer is looked for."""

import re
from abc import ABC, abstractmethod
from functools import lru_cache

from idkmesh_ledger import unicode_14
from idkmesh_ledger.core.evaluators.final.characters import SPACE
from idkmesh_ledger.core.evaluators.final.doubts import after_retractions, with_plain_hedges
from idkmesh_ledger.core.evaluators.final.marks import MARKER, Mark, last_box, marks, tagged
from idkmesh_ledger.core.evaluators.final.traces import without_trace

IN_DOUBT = ""  # a reading that ends the search, with no answer

_SHORT_REPLY = 32  # characters. Replies such as "B" and "Answer: 12" come again and again
_END_TOKEN = re.compile(r"<\|[a-z_]{1,20}\|>|</s>|<end_of_turn>")
_END_OF_PROOF = re.compile(
    r"\\(?:(?:q?quad|hfill) ?\\)?(?:blacksquare|square|qed|checkmark)(?=[ \n$\\)\]]*\Z)"
)
_CONFIDENCE = re.compile(r"(?ai)[* ]*confidence[a-z* ]{0,12}:")


class Match(ABC):
    """One `match`: how it reads each part of a reply, and how it compares two answers.

    A reading is the answer as the reply spells it, IN_DOUBT, or None if the part has no answer.
    """

    marker = MARKER
    takes_whole_text = False  # if nothing is marked, so that no word of it may be changed
    containers: tuple[type, ...] = ()  # those that can be an answer, as their JSON text

    @abstractmethod
    def in_box(self, content: str) -> str | None:
        """The reading of what a box holds."""

    @abstractmethod
    def after_marker(self, span: str) -> str | None:
        """The reading of what directly follows a marker."""

    @abstractmethod
    def unmarked(self, text: str) -> str | None:
        """The reading of a text that marks nothing."""

    @abstractmethod
    def form(self, answer: str) -> str | None:
        """What is kept of an answer to compare it. None if it is no answer of this kind."""

    def agree(self, given: str, right: str) -> bool:
        """Whether a reply's form is the same answer as one of the key's."""
        return given == right


def final_answer(reply: str, match: Match) -> str | None:
    """The answer that a reply ends on, if there is no doubt of it."""
    find = _remembered_answer if len(reply) <= _SHORT_REPLY else _final_answer
    return find(reply, match)


def _final_answer(reply: str, match: Match) -> str | None:
    # 1. The trace goes. An answer tag then narrows the text to what it holds.
    text = unicode_14.nfc(without_trace(reply))
    inside_tag = tagged(text)
    whole = _without_trailers(text if inside_tag is None else inside_tag)
    if not whole:
        return None
    # 2. What the reply takes back goes too, and a hedge becomes a plain "or".
    text = with_plain_hedges(after_retractions(whole), of_numbers=not match.takes_whole_text)
    # 3. The last box, unless a "final answer" follows it.
    if box := last_box(text):
        later = marks(text[box.end :], match.marker)
        corrections = (match.after_marker(mark.span) for mark in later if mark.is_final)
        found = next(filter(None, corrections), None)
        if found is None:
            found = match.in_box(box.content) if box.content else IN_DOUBT
        if found is not None:
            return found or None
    # 4. The last marker that gives a reading.
    has_heading = False
    for mark in marks(text, match.marker):
        found = _reading(mark, match)
        if found is not None:
            return found or None
        has_heading = has_heading or mark.section is not None
    # 5. The text as a whole, unless it has said "Answer:" and then given none.
    if has_heading:
        return None
    return match.unmarked(whole if match.takes_whole_text else text) or None


_remembered_answer = lru_cache(maxsize=2**12)(_final_answer)


def _without_trailers(text: str) -> str:
    """Less the tokens that end a turn or a proof, and a last line that only states a confidence."""
    text = _END_TOKEN.sub("", text).strip(SPACE)
    text = _END_OF_PROOF.sub("", text).rstrip(SPACE)
    body, _, last_line = text.rpartition("\n")
    return body.rstrip(SPACE) if _CONFIDENCE.match(last_line) else text


def _reading(mark: Mark, match: Match) -> str | None:
    found = match.after_marker(mark.span) if mark.span else None
    if found is None and mark.section is not None:
        return match.unmarked(mark.section)
    return found
