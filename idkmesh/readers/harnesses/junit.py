"""JUnit XML, as pytest and most other test runners write it."""

import json
import math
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
from idkmesh_ledger.readers.rows import Results, Source
from idkmesh_ledger.readers.tables.names import listed
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.store.text import decode

MAX_XML_BYTES = 128 << 20
MAX_TAGS = 4_000_000

# Where a test appears twice, the first of these counts. A failure outranks an error, since a plan
# may exclude errors, and a failed test is no less failed when its teardown breaks too.
_STATES = ("failure", "error", "skipped", "passed")
_NOT_RUN = {"notrun", "disabled", "skipped", "suppressed", "ignored"}


class _Test(NamedTuple):
    state: str
    message: str
    seconds: float | None


def read(source: Source) -> Results:
    require_reported(source, "a JUnit report")
    warnings: list[str] = []
    root = _parse(source)
    entries: dict[tuple[str, str], list[_Test]] = {}
    for case in root.iter("testcase"):
        key = case.get("classname", "").strip(), case.get("name", "").strip()
        entries.setdefault(key, []).append(_test(case))
    if not entries:
        raise InputError(
            f"{source.name} holds no tests, so it is evidence of nothing. Check that the runner "
            "selects the frozen tests."
        )
    arm = choose_arm(source, [], warnings)
    full_names = [f"{group}::{name}" if group else name for group, name in entries]
    if twice := [
        each for each, tests in zip(full_names, entries.values(), strict=True) if tests[1:]
    ]:
        warnings.append(f"{source.name} lists {listed(twice)} more than once. The worst counts.")
    places = [f"test {label(each)}" for each in full_names]
    names = [(full, name) for full, (_, name) in zip(full_names, entries, strict=True)]
    ids = Catalogue(source, None, warnings).tie_names(zip(places, names, strict=True), _aliases)
    rows = []
    for item, place, tests in zip(ids, places, entries.values(), strict=True):
        test = min(tests, key=lambda each: _STATES.index(each.state))
        times = [each.seconds for each in tests if each.seconds is not None]
        rows.append(
            make_row(
                source,
                place,
                (item, arm, source.options.repeat or 1),
                answer="failed" if test.state == "failure" else test.state,
                score=float(test.state == "passed"),
                error=test.message if test.state == "error" else None,
                offered={"seconds": finite(sum(times)) if times else None},
            )
        )
    suites = (root, *root.iter("testsuite"))
    started = earliest(latest_moment(suite.get("timestamp")) for suite in suites)
    return Results("junit", rows, started, warnings=tuple(warnings))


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
    return [name + bracket + each for name in names for each in spellings]
