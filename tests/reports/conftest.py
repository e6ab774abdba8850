import re
from html.parser import HTMLParser

import pytest

import idkmesh_ledger
from support.lab import ANSWERS

HOSTILE = (
    "</title></style><script>x</script><img src=x onerror=x>\"'&amp; \x1b[2J\u202e\n\n# head\n"
    "[link](x) ![pic](x) **bold** `code` | ~~gone~~ <b>_x_</b> \\"
)


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.source, self.tags, self._texts = source, [], []
        self.feed(source.replace(re.search("<style>(.*?)</style>", source, re.S)[1], ""))
        self.text = " ".join(" ".join(self._texts).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self._texts.append(data)

    def between(self, start, end):
        return self.text.partition(start)[2].partition(end)[0].strip()


@pytest.fixture
def render(lab):
    """The lab's report: a Page, or for any other form its text."""

    def write(name="report.html", **options):
        idkmesh_ledger.report(lab.folder / name, lab.place, **options)
        source = (lab.folder / name).read_text(encoding="utf-8")
        return Page(source) if name.endswith(".html") else source

    return write


@pytest.fixture
def hostile(lab):
    """Markup, Markdown and escapes wherever a user's text can go. Gives the text."""
    item, arm = "<img src=x>|*item*" + "w" * 150, "<b>|`arm`" + "w" * 60
    answers = {item: "yes", **ANSWERS}
    rules = [{"verdict": "<i>PASS</i>", "when": "n() > 0"}]
    lab.freeze(
        answers=answers,
        title=HOSTILE,
        arms=["1. A", arm],
        confounds=[HOSTILE, "w" * 400],
        criterion={"rules": rules, "otherwise": "FAIL"},
    )
    lab.record([{"item": i, "arm": a, "answer": "yes"} for i in answers for a in ("1. A", arm)])
    lab.ok("append", "disclosure", "quiz", "--item", item, "--text", HOSTILE)
    lab.ok("verdict", "quiz")
    lab.freeze("next", topic="next")
    lab.ok("append", "burn", "next", "--cause", "other", "--reason", HOSTILE)
    lab.ok("append", "supersession", "next", "quiz", "--reason", HOSTILE)
    return HOSTILE
