"""The built reviewer's page, opened from disk in headless Chromium and used through its form."""

import json
import shutil
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

BUILT = Path(__file__).parents[2] / "dist" / "verifier.html"
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]
_PATIENCE_MS = 180_000


class Answer(NamedTuple):
    status: str
    text: str
    claim: str


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright  # `make test` does not install it

    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "chromium is not on PATH"
    assert BUILT.exists(), "run `make verifier` first"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)


class VerifierPage:
    def __init__(self, browser, **settings):
        self.tab = browser.new_page(**settings)
        self.tab.set_default_timeout(_PATIENCE_MS)
        self.requests, self.errors = [], []
        self.tab.context.on("request", lambda request: self.requests.append(request.url))
        self.tab.on("console", lambda said: said.type == "error" and self.errors.append(said.text))
        self.tab.on("pageerror", lambda error: self.errors.append(error.message))
        self.tab.goto(BUILT.as_uri())
        self.tab.wait_for_selector("#version:not(:empty), #answer:visible")
        assert self.tab.inner_text("#activity") == "Ready.", self.tab.inner_text("#answer")

    def give(self, ledger, pins=(), tsa_certs=(), policy=(), require=(), trust="public"):
        """Takes the arguments of `verify_chain`."""
        tab = self.tab
        tab.evaluate("document.forms[0].reset(); options.open = true")
        if not trust:
            tab.uncheck("#public")
        if pins := _several(pins):
            tab.fill("#pin", "\n".join(map(_pasted, pins)))
        if require:
            tab.fill("#require", " ".join(_several(require)))
        for field, files in ("#certificates", tsa_certs), ("#policy", policy):
            if files:
                tab.set_input_files(field, [Path(file).absolute() for file in _several(files)])
        tab.set_input_files("#folder" if Path(ledger).is_dir() else "#zip", Path(ledger).absolute())

    def answer(self):
        self.tab.wait_for_selector("#answer")
        return Answer(
            *self.tab.evaluate("[answer.dataset.status, answer.innerText, claim.innerText]")
        )

    def check(self, ledger, **reader):
        self.give(ledger, **reader)
        return self.answer()

    def downloaded(self):
        self.tab.wait_for_timeout(150)  # Chromium silently drops an eleventh download in a second
        with self.tab.expect_download() as download:
            self.tab.evaluate("download.click()")
        return json.loads(download.value.path().read_text())

    def python(self, source, given=None):
        """Runs `source`, which defines `answer(given)`, in the page's own interpreter."""
        program = f"import json\n{source}\njson.dumps(answer(json.loads({json.dumps(given)!r})))"
        return json.loads(self.tab.workers[-1].evaluate("p => python.runPython(p)", program))


def _several(given):
    return list(given) if isinstance(given, list | tuple) else [given]


def _pasted(pin):
    return Path(pin).read_text() if "\n" not in str(pin) and Path(pin).is_file() else pin
