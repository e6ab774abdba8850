"""The matches that compare texts: `exact`, `text` and `squad`."""

import re
from string import punctuation

from blake3 import blake3

from idkmesh_ledger import unicode_14
from idkmesh_ledger.core.evaluators.answer_key_text import comparable
from idkmesh_ledger.core.evaluators.final.characters import SPACE, plain
from idkmesh_ledger.core.evaluators.final.finding import Match
from idkmesh_ledger.core.model.answers import answer_text

MAX_FORM = 500  # characters. A longer form is kept as its digest

_SPACES = re.compile(f"[{SPACE}]+")
_NO_PUNCTUATION = str.maketrans("", "", punctuation)
_ARTICLES = ("a", "an", "the")

_TEXT_COMMAND = re.compile(r"\\(?:text[a-z]*|mathrm|mbox)\{([^{}]*)\}")
_BOLD = re.compile(r"\*\*([^*]+)\*\*")
_ENCLOSED = re.compile(
    r'(?:\*\*([^*]+)\*\*|\*([^*]+)\*|["\u201c]([^"\u201d]+)["\u201d]|`([^`]+)`)(?! ?\w|, or )', re.A
)
# Not after "St", "Jr" or an initial.
_SENTENCE_END = re.compile(r"(?<=[a-z0-9]{2})(?<!Mrs)(?<!vs)\. |(?<=\bNo)\. (?=[A-Z])|\u3002", re.A)
_VERDICT = re.compile(
    r"(?a)((?i:yes|no|true|false))(?:\*\*)?(?:, | ?\u2014 ?| [-\u2013] )"
    r"(?!(?:and|or|but|if|unless|maybe|well|wait|actually)\b)[a-z]"
)


def shortened(form: str) -> str:
    """The form itself or, if it is long, a digest that is longer than any form kept whole."""
    return form if len(form) <= MAX_FORM else blake3(form.encode()).hexdigest(MAX_FORM // 2 + 1)


class Exact(Match):
    containers = (list, dict)
    takes_whole_text = True

    def in_box(self, content: str) -> str:
        return _TEXT_COMMAND.sub(r"\1", content).strip(SPACE)

    def after_marker(self, span: str) -> str | None:
        line = span.partition("\n")[0]
        if enclosed := _ENCLOSED.match(line) or _VERDICT.match(line):
            return next(filter(None, enclosed.groups())).strip(SPACE)
        sentence = _SENTENCE_END.split(line.replace("**", ""), maxsplit=1)[0]
        return sentence.strip(SPACE).removesuffix(".") or None

    def unmarked(self, text: str) -> str:
        bold = _BOLD.fullmatch(text.removesuffix("."))
        return bold[1] if bold else text

    def form(self, answer: str) -> str | None:
        return shortened(answer_text(answer))


class Text(Exact):
    def form(self, answer: str) -> str | None:
        return comparable(plain(answer), {"match": "text"})


class Squad(Text):
    def form(self, answer: str) -> str | None:
        words = _SPACES.split(unicode_14.casefold(answer).translate(_NO_PUNCTUATION))
        kept = " ".join(word for word in words if word and word not in _ARTICLES)
        # Else "A" would equal "the", and "?" would equal "!".
        return shortened(kept) if kept else super().form(answer)
