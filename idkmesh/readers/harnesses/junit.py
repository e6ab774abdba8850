"""JUnit XML, as pytest and most other test runners write it."""

import json
import math
from bisect import bisect_left
from collections.abc import Container, Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from idkmesh_ledger.readers.harnesses.common import (
    choose_arm,
    earliest,
    finite,
    label,
    latest_moment,
    make_row,
    require_reported,
)
from idkmesh_ledger.readers.harnesses.matching import Catalogue
from idkmesh_ledger.readers.rows import MismatchError, Results, Source
from idkmesh_ledger.readers.tables.names import listed
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.store.text import decode

MAX_XML_BYTES = 128 << 20
MAX_TAGS = 4_000_000
MAX_SUITE_DEPTH = 16
MAX_SUITE_NAME = 1000

# Where a test appears twice, the first of these counts. A failure outranks an error, since a plan
# may exclude errors, and a failed test is no less failed when its teardown breaks too.
_STATES = ("failure", "error", "skipped", "passed")
_NOT_RUN = {"notrun", "disabled", "skipped", "suppressed", "ignored"}
_NOT_STARTED = {"initializationError", "[build failed]", "[setup failed]"}  # JUnit's and Go's
_WITH_SUITES = "Several suites have a test of one name: freeze each as suite::classname::name."


class _Test(NamedTuple):
    state: str
    message: str
    seconds: float | None


class _Name(NamedTuple):
    """A test's full name, which tells it from any other."""

    suites: tuple[str, ...]  # outermost first
    file: str
    group: str  # its classname
    name: str

    @property
    def short(self) -> str:
        """classname::name, or the bare name."""
        return f"{self.group}::{self.name}" if self.group else self.name

    @property
    def spellings(self) -> list[str]:
        """The ids that the test can be frozen under, the most exact first."""
        places = filter(None, [self.file, "::".join(self.suites), *self.suites[-1:]])
        prefixes = [*(f"{place}::" for place in places), ""]
        return [prefix + name for name in (self.short, self.name) for prefix in prefixes]

    @property
    def place(self) -> str:
        """Where the test is, for messages."""
        suite = f" of suite {label(self.suites[-1])}" if self.suites else ""
        return f"test {label(self.short)}{suite}"


def read(source: Source) -> Results:
    """The outcomes in a JUnit report: 1 for a test that passed, else 0 or an error."""
    require_reported(source, "a JUnit report")
    warnings: list[str] = []
    root, by_suite = _parse(source), source.frozen.version.knows_harness_habits
    listings: dict[_Name, list[_Test]] = {}
    for suites, case in _cases(root):
        within = (suites, case.get("file", "")) if by_suite else ((), "")
        name = _Name(*within, case.get("classname", "").strip(), case.get("name", "").strip())
        listings.setdefault(name, []).append(_test(case))
    if twice := [name.short for name, tests in listings.items() if tests[1:]]:
        warnings.append(f"{source.name} lists {listed(twice)} more than once. The worst counts.")
    tests = {name: _worst(results) for name, results in listings.items()}
    outcomes = _tie(source, tests, warnings)
    if not outcomes:
        raise InputError(
            f"{source.name} holds no tests{' that were frozen' if tests else ''}, so it is "
            "evidence of nothing. Check that the runner selects the frozen tests."
        )
    arm = choose_arm(source, [], warnings)
    rows = [
        make_row(
            source,
            name.place,
            (item, arm, source.options.repeat or 1),
            answer="failed" if test.state == "failure" else test.state,
            score=float(test.state == "passed"),
            error=test.message if test.state == "error" else None,
            offered={"seconds": test.seconds},
        )
        for item, (name, test) in outcomes.items()
    ]
    dated = (root, *root.iter("testsuite"))
    started = earliest(latest_moment(suite.get("timestamp")) for suite in dated)
    return Results("junit", rows, started, warnings=tuple(warnings))


def _cases(root: Element) -> Iterator[tuple[tuple[str, ...], Element]]:
    """Each test in document order, with the names of the suites around it."""
    waiting: list[tuple[tuple[str, ...], Element]] = [((), root)]
    while waiting:
        suites, element = waiting.pop()
        if element.tag == "testcase":
            yield suites, element
        elif element.tag == "testsuite" and (name := element.get("name", "").strip()):
            suites = (*suites, name[:MAX_SUITE_NAME])[-MAX_SUITE_DEPTH:]
        waiting += ((suites, child) for child in reversed(element))


def _worst(listings: list[_Test]) -> _Test:
    """One result for a test that is listed several times: the worst, with the time of all."""
    times = [test.seconds for test in listings if test.seconds is not None]
    worst = min(listings, key=lambda test: _STATES.index(test.state))
    return worst._replace(seconds=finite(sum(times)) if times else None)


def _entries_for_no_test(
    source: Source, tests: dict[_Name, _Test], frozen_names: Container[str]
) -> dict[_Name, str]:
    """The `_scope` of each entry that is no test, unless it was frozen as one."""
    if not source.frozen.version.knows_harness_habits:
        return {}
    found = {}
    for name, test in tests.items():
        scope = _scope(name, test)
        if scope is not None and not any(spelling in frozen_names for spelling in name.spellings):
            found[name] = scope
    return found


def _tie(
    source: Source, tests: dict[_Name, _Test], warnings: list[str]
) -> dict[str, tuple[_Name, _Test]]:
    """What the report says of each frozen item that it covers."""
    catalogue = Catalogue(source, None, warnings)
    known = catalogue.by_name(_aliases)
    no_tests = _entries_for_no_test(source, tests, known)
    names = [name for name in tests if name not in no_tests]
    try:
        ids = catalogue.tie_names(((name.place, name.spellings) for name in names), known)
    except MismatchError as error:
        if len({name.short for name in names}) < len(names):
            raise MismatchError(f"{error} {_WITH_SUITES}") from None
        raise
    outcomes = {item: (name, tests[name]) for item, name in zip(ids, names, strict=True)}
    # A module or class that could not be run gives its result to each frozen test inside it.
    ordered = sorted(known)
    for scope, name in {scope: name for name, scope in no_tests.items() if scope}.items():
        for prefix in (f"{scope}::", f"{scope}."):
            start, end = bisect_left(ordered, prefix), bisect_left(ordered, f"{prefix}\U0010ffff")
            for item in (item for alias in ordered[start:end] for item in known[alias]):
                outcomes.setdefault(item, (name, tests[name]._replace(seconds=0)))
    used = {name for name, _ in outcomes.values()}
    unused = [
        f"{name.short or 'a test with no name'} ({tests[name].state})"
        for name in no_tests
        if name not in used
    ]
    if unused:
        warnings.append(f"{source.name}: no frozen test, and so left out: {listed(unused)}.")
    return outcomes


def _scope(name: _Name, test: _Test) -> str | None:
    """The module or class that this entry says could not be run.

    Returns "" for another entry that is no test, and None for a test.
    """
    if test.state != "passed":
        if test.message in ("collection failure", "collection skipped"):  # pytest
            return ".".join(filter(None, [name.group, name.name]))
        if name.group.startswith("unittest.loader."):
            return name.name
        if name.name in _NOT_STARTED or (not name.name and test.state == "error"):
            return name.group
    return None if name.name else ""


def _parse(source: Source) -> Element:
    data, name = source.data, source.name
    if len(data) > MAX_XML_BYTES or data.count(b"<") > MAX_TAGS:
        raise InputError(
            f"{name} has more than {MAX_XML_BYTES >> 20} MiB or {MAX_TAGS:,} tags, the limit. "
            "Leave captured output out of the report, or split the run."
        )
    # A file saved again as UTF-16 still declares its old encoding; as text, that is ignored.
    content = (
        data.removeprefix(b"\xef\xbb\xbf")
        if json.detect_encoding(data).startswith("utf-8")
        else decode(data, name)
    )
    try:
        root: Element = fromstring(content.lstrip())
    except DefusedXmlException:
        raise InputError(f"{name} declares XML entities, which are refused. Remove them.") from None
    except (ParseError, ValueError, LookupError) as error:
        raise InputError(
            f"{name} is not well-formed XML ({error}). Was it cut short, or saved in another "
            "encoding than it declares? Give the file as the runner wrote it."
        ) from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    if root.tag not in ("testsuites", "testsuite"):
        raise InputError(f"{name} is XML, but not a JUnit report. Have the runner write one.")
    return root


def _test(case: Element) -> _Test:
    try:
        seconds = finite(float(case.get("time", math.nan)))
    except ValueError:
        seconds = None
    for state in _STATES[:-1]:
        if (child := case.find(state)) is not None:
            return _Test(state, child.get("message") or child.text or "", seconds)
    # GoogleTest and CTest mark the outcome in attributes.
    marks = {case.get("status", "").lower(), case.get("result", "").lower()}
    if marks & {"fail", "failed", "failure", "error"}:
        return _Test("failure", "", seconds)
    return _Test("skipped" if marks & _NOT_RUN else "passed", "", seconds)


def _aliases(item: str) -> list[str]:
    """The names under which a report can list a frozen id, which may be a pytest node id."""
    address, bracket, parameters = item.partition("[")
    path, *scopes = address.split("::")
    names = [address]
    if scopes and path.endswith(".py"):
        module = path.removesuffix(".py").removeprefix("./").replace("\\", "/").replace("/", ".")
        names.append(".".join([module, *scopes[:-1]]) + "::" + scopes[-1])
    escaped = parameters.encode("unicode_escape").decode()  # as pytest writes what is not ASCII
    spellings = [parameters] if parameters.isascii() else [parameters, escaped]
    return [name + bracket + spelling for name in names for spelling in spellings]
