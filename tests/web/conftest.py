from contextlib import ExitStack
from functools import cache

import pytest

from idkmesh_ledger import Console
from page.review import Review
from support.verifier_page import BROWSERS, BUILT, opened_in


@pytest.fixture(scope="session")
def page_in():
    """One page in each browser for all tests, since starting Python in it takes seconds."""
    with ExitStack() as stack:
        yield cache(lambda browser: stack.enter_context(opened_in(browser)))


@pytest.fixture(params=BROWSERS)
def page(page_in, request):
    """Whatever a test does with it, the page asks for nothing and breaks no policy."""
    opened = page_in(request.param)
    opened.do("resize", 1100, 800)
    yield opened
    heard = opened.do("heard")
    local = "blob:", "data:"  # the worker, and a font of Firefox's own controls
    assert {url for url in heard["requests"] if not url.startswith(local)} <= {BUILT.as_uri()}
    assert heard["errors"] == []


class _Reviewer(Review):
    def of(self, ledger, **fields):
        """With the form's fields as they are at first, apart from these."""
        blank = {
            "pin": "",
            "certificates": [],
            "policy": [],
            "require": [],
            "trustPublic": False,
            "patience": 1,
        }
        blank |= {"signers": [], "inside": None, "scope": None}
        return self.check({"ledger": str(ledger), **blank, **fields})


@pytest.fixture
def review(tmp_path):
    """The page's Python, which is quicker to test with no browser around it."""
    reviewer = _Reviewer(Console(), tmp_path / "unpacked")
    yield reviewer
    reviewer.close()
