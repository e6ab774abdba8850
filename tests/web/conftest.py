import pytest

from support.verifier_page import BUILT, VerifierPage, chromium


@pytest.fixture(scope="package")
def opened_page():
    """One for all, since starting Python in it takes seconds."""
    with chromium() as browser:
        yield VerifierPage(browser)


@pytest.fixture
def page(opened_page):
    """Whatever a test does with it, the page asks for nothing and breaks no policy."""
    yield opened_page
    assert [url for url in opened_page.requests if not url.startswith("blob:")] == [BUILT.as_uri()]
    errors, opened_page.errors[:] = list(opened_page.errors), []
    assert errors == []
