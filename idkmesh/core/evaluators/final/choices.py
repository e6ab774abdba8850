"""The matches that compare the labels of options: `choice` and `choices`."""

import re
from collections.abc import Iterable, Sequence
from string import ascii_uppercase
from typing import NamedTuple

from idkmesh_ledger.core.evaluators.final.characters import plain
from idkmesh_ledger.core.evaluators.final.doubts import DENIAL
from idkmesh_ledger.core.evaluators.final.finding import IN_DOUBT, Match
from idkmesh_ledger.core.evaluators.final.marks import MAX_SPAN, OPTION_MARKER

EVERY_LABEL = (*ascii_uppercase, *map(str, range(100)))

_LATEX = re.compile(r"\\(?:text[a-z]*|math[a-z]+|mbox|[()\[\]])")
_DECORATION = re.compile('[*_`$"{}]')
_LATEX_SPACE = re.compile(r"\\(?:[ ,;:]|quad)")
_LEAD_IN = re.compile(r"(?ai)(?:[ \n:,#>]|- |(?:therefore|thus|clearly|most|likely|both|the)\b)*")
_ONE_LABEL = re.compile(
    r"""(?:(?:(?i:options?|choices?|letter)|选项)[ :]*)?
    (?: \[?[(\[<'][ ]?(?P<enclosed>[A-Za-z]|[0-9]{1,2})[ ]?[)\]>']
      | [(\[]?(?P<bare>[A-Z]+|(?:[a-z](?=[.),]|$)|[0-9]{1,2})(?!\.[a-z0-9]|,[0-9]{3}))
        (?![0-9A-Za-z'^]|-[A-Za-z]|\([a-z0-9]|[ ]?[=+<>\\]) )
    (?![ ]is[ ](?:not|wrong|incorrect)|选?项错误)""",
    re.ASCII | re.VERBOSE,
)
_SEPARATOR = re.compile(r"[ ,;/&]*(?:(?:and|\(?or|as well as) |[和或与及])? *")
_APPROVAL = "(?:is|are) (?:both |all |the )?(?:correct|true|right)"
_WORD_FOLLOWS = re.compile(
    rf"(?a) (?!(?:and|or|because|since|as|which|but|with|{_APPROVAL})\b)([A-Za-z])"
)
_VERB_FOLLOWS = re.compile(rf"(?a) (?!{_APPROVAL})(?:is|are)\b")
_LISTED = r"[ #>-]*(?:(?i:option) )?\(?([A-Z]|[0-9]{1,2})(?:[.):](?![0-9]| is )| - |[ ]*$)"
_LISTED_IN_LINES = re.compile(rf"(?am)^{_LISTED}")
_LISTED_IN_SENTENCE = re.compile(rf"(?am)(?:^|[,;]| and ){_LISTED}")
_GLOSS = re.compile(r"(?<=[A-Z]) \([^()]{2,}\)(?=,? (?:and|or) |, )")  # "A (owl) and C"
_ALTERNATIVE = re.compile(r" or ([A-Z])\) ")  # "A) owl or C) hen"
_EITHER = re.compile(r"(?a)\b[A-Z]\)?,? ?(?:or |或)\(?[A-Z]\b")
_DENIED = re.compile(rf"{DENIAL}\(?[A-Z]", re.ASCII)
# With any label that "or" joins to it, before or after.
_NAMED = re.compile(
    r"""(?<![A-Za-z0-9]) (?:([A-Z]),?[ ]or[ ])?
    (?: \(([A-Z])\)
      | (?:[Oo]ption|[Cc]hoice|选项|选)[ :]*([A-Z]|[0-9]{1,2})(?![0-9A-Za-z])
      | ([A-Z])(?:[ ]is[ ](?:the[ ])?(?:correct|best|right|answer)|选?项?正确)
      | (?:is|be|[Ss]o|[Tt]hus|[Tt]herefore|[Hh]ence|it's|It's)[,:]?[ ]([A-Z])(?=[.)](?:[ ]|$)|$) )
    (?![ ]is[ ](?:not|wrong|incorrect)) (?:,?[ ]or[ ]([A-Z])(?![0-9A-Za-z']))?""",
    re.VERBOSE | re.MULTILINE,
)
_NUMBERS = re.compile("[0-9]+(?:(?:,? and |, ?)[0-9]+)*")
_BOLD_LABEL = re.compile(r"\*\*\(?([A-Z])(?:[.)]|\*\*)")


class _Opening(NamedTuple):
    """The labels that a text starts with."""

    labels: list[str]
    is_doubtful: bool  # the first may be a word or a number: "A dense metal", "2, or option C"


def _past(pattern: re.Pattern[str], text: str, position: int) -> int:
    found = pattern.match(text, position)
    return found.end() if found else position


def _bare(text: str) -> str:
    """Plain, and without Markdown or LaTeX."""
    text = plain(_BOLD_LABEL.sub(_enclosed, text))
    if "\\" in text:
        text = _LATEX.sub("", _LATEX_SPACE.sub(" ", text))
    return _DECORATION.sub("", text).replace("~", " ")


def _has_only_numbers(text: str, count: int) -> bool:
    """Whether a text is just so many numbers, as "1, 3" is two."""
    return bool(_NUMBERS.fullmatch(text.strip(" ."))) and len(re.findall("[0-9]+", text)) == count


def _enclosed(bold: re.Match[str]) -> str:
    """A label in bold is as clear as one in brackets."""
    return f"({bold[1]})"


class Choice(Match):
    """One of the cohort's labels. With `first_choice`, a number stands for a letter."""

    marker = OPTION_MARKER

    def __init__(self, labels: Sequence[str], first_choice: int | None) -> None:
        self._order = {label: position for position, label in enumerate(labels)}
        self._first_choice = first_choice

    def _label(self, spelling: str) -> str | None:
        label = spelling.upper()
        if label.isdigit() and self._first_choice is not None:
            position = int(label) - self._first_choice
            label = ascii_uppercase[position] if 0 <= position < len(ascii_uppercase) else ""
        return label if label in self._order else None

    def _labels(self, spellings: Iterable[str]) -> list[str]:
        return list(filter(None, map(self._label, spellings)))

    def _opening(self, text: str) -> _Opening:
        """Labels are taken for as long as they follow one another in the same style."""
        labels: list[str] = []
        is_doubtful = False
        text = _GLOSS.sub("", text) if " (" in text else text
        position = _past(_LEAD_IN, text, 0)
        style = None
        while found := _ONE_LABEL.match(text, position):
            spelling = found["enclosed"] or found["bare"]
            spellings = [spelling] if spelling.isdigit() else list(spelling)  # "AC" is two
            more = self._labels(spellings)
            word = _WORD_FOLLOWS.match(text, found.end()) if found["bare"] else None
            verb = _VERB_FOLLOWS.match(text, found.end())
            if len(set(more)) < len(spellings) or style not in (None, found.lastgroup):
                break  # no labels of the cohort, or not in the style of the first
            if labels and verb and text.startswith(" are ", found.end()):
                return _Opening([], is_doubtful=True)  # "A and B are wrong"
            if labels and (word or verb):
                break  # "B, A is too small"
            if word and (spelling in ("A", "I") or len(more) > 1) and found[0] == spelling:
                break  # "A metal", "I think", "DNA repair"
            starts_sentence = bool(verb or (word and word[1].islower()))
            is_doubtful = is_doubtful or starts_sentence or found[0].isdigit()
            labels += more
            style = found.lastgroup
            position = _past(_SEPARATOR, text, found.end())
        return _Opening(labels, is_doubtful)

    def _named(self, text: str) -> list[str]:
        """The labels that stand out anywhere in a text, such as "(B)" and "option B"."""
        found = _NAMED.findall(_DENIED.sub("", text))
        return self._labels(spelling for groups in found for spelling in groups if spelling)

    def _further(self, text: str) -> list[str]:
        """The labels of a list that the text starts."""
        return self._labels(_LISTED_IN_LINES.findall(text) + _ALTERNATIVE.findall(text))

    def _reading(self, labels: Iterable[str]) -> str | None:
        return ", ".join(sorted(set(labels), key=self._order.__getitem__)) or None

    def in_box(self, content: str) -> str | None:
        return self.after_marker(content[:MAX_SPAN])

    def after_marker(self, span: str) -> str | None:
        text = _bare(span)
        opening = self._opening(text)
        if opening.labels and not opening.is_doubtful:
            return self._reading(opening.labels + self._further(text))
        sentence = text.partition(". ")[0] if opening.labels else text
        return self._reading(self._named(sentence) or opening.labels)

    def unmarked(self, text: str) -> str | None:
        text = _bare(text)
        if "\n" not in text:
            labels, is_doubtful = self._opening(text[:MAX_SPAN])
            if labels and (not is_doubtful or _has_only_numbers(text, len(set(labels)))):
                return self._reading(labels + self._further(text))
        first_line, last_line = text.partition("\n")[0], text.rpartition("\n")[2]
        alone = self._outside_lists(text, first_line)
        named = alone or self._named(last_line[-MAX_SPAN:])
        return self._reading(named or self._named(text if len(text) <= MAX_SPAN else ""))

    def _outside_lists(self, text: str, first_line: str) -> list[str]:
        """Of the labels that start lines, the first and last, unless they are part of a list."""
        labels = self._labels(_LISTED_IN_LINES.findall(text.replace("; ", "\n")))
        places = [self._order[label] for label in labels]
        if len(labels) < 2:
            return labels
        opens_reply = self._labels(_LISTED_IN_LINES.findall(first_line))
        first = opens_reply if places[0] >= places[1] else []
        last = labels[-1:] if places[-2] >= places[-1] else []
        return first + last

    def form(self, answer: str) -> str | None:
        if len(answer) == 1 and answer in ascii_uppercase:  # most are, and this is quicker
            return self._label(answer)
        labels = set(self._opening(_bare(answer[:MAX_SPAN]).strip(" \n")).labels)
        return labels.pop() if len(labels) == 1 else None


class Choices(Choice):
    """All that apply: the very same set of labels."""

    containers = (list,)

    def after_marker(self, span: str) -> str | None:
        return IN_DOUBT if _EITHER.search(_bare(span)) else super().after_marker(span)

    def unmarked(self, text: str) -> str | None:
        last_line = text.rpartition("\n")[2]
        return IN_DOUBT if _EITHER.search(_bare(last_line)) else super().unmarked(text)

    def _further(self, text: str) -> list[str]:
        return self._labels(_LISTED_IN_SENTENCE.findall(text))

    def _outside_lists(self, text: str, first_line: str) -> list[str]:
        """A list may be the answer here, if the reply is nothing else."""
        lines = [line[:MAX_SPAN] for line in text.split("\n") if line.strip(" ")]
        if len(lines) > 1 and all(map(_LISTED_IN_LINES.match, lines)):
            return self._further(text)
        openings = map(self._opening, lines[:1] + lines[-1:])
        return [label for each in openings if not each.is_doubtful for label in each.labels]

    def form(self, answer: str) -> str | None:
        return self._reading(self._opening(_bare(answer[:MAX_SPAN]).strip(" \n")).labels)
