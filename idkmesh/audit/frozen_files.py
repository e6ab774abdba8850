"""The rules read a cohort's entries; a reviewer reads its frozen files. They must say the same."""

import posixpath
from collections.abc import Iterable, Iterator
from functools import partial
from typing import cast

from idkmesh_ledger.core.evaluators.registry import evaluator_named
from idkmesh_ledger.core.history.examples import example_id
from idkmesh_ledger.core.model import unicode_17
from idkmesh_ledger.core.model.bodies import AmendedTerms, Plan
from idkmesh_ledger.core.model.cohort import Cohort
from idkmesh_ledger.core.model.contest import split_of
from idkmesh_ledger.core.model.definition import (
    AMENDABLE_FILES,
    amendable_files,
    differ_only_in_protocol,
)
from idkmesh_ledger.ledger.format.findings import RefusedError
from idkmesh_ledger.ledger.verify.holdings import REDACTED
from idkmesh_ledger.messages import some
from idkmesh_ledger.readers.cohort_file import check_settings, plan_of, terms_of
from idkmesh_ledger.readers.content import Content, beside_examples, candidate_of
from idkmesh_ledger.readers.contest import derive_split
from idkmesh_ledger.readers.deriving import derive_items, derive_key, item_records, key_manifest
from idkmesh_ledger.readers.draw_settings import stored_timing
from idkmesh_ledger.readers.examples import read_examples
from idkmesh_ledger.readers.reading_settings import read_inputs
from idkmesh_ledger.readers.settings import parse_settings
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.store.objects import digest_of, digest_of_all

_NAME = "its cohort file"


def disagreements(cohort: Cohort, content: Content) -> Iterator[str]:
    """A sentence for each difference between a cohort's entries and its frozen files.

    The cohort must have nothing sealed any more.
    """
    previous: AmendedTerms | None = None
    for version in _versions(cohort):
        terms = version.definition.terms
        yield from _or_why_unreadable(_compare_settings(version, content))
        if previous is None or not differ_only_in_protocol(previous, terms):
            yield from _or_why_unreadable(_compare_items_and_key(version, content))
        previous = terms
    yield from _or_why_unreadable(_compare_examples(cohort, content))
    yield from _or_why_unreadable(_compare_round(cohort, content))


def _versions(cohort: Cohort) -> list[Cohort]:
    """The cohort under each set of terms that it has had."""
    distinct: list[AmendedTerms] = []
    for amendment in cohort.amendments.read():
        for terms in (amendment.replaced, amendment.terms):
            if terms not in distinct:
                distinct.append(terms)
    return [cohort.under(terms) for terms in distinct] or [cohort]


def _or_why_unreadable(differences: Iterator[str]) -> Iterator[str]:
    try:
        yield from differences
    except (InputError, RefusedError) as error:
        yield f"its frozen files cannot be read again: {error}"
    except KeyError as path:
        yield f"it names {path}, which is not among its frozen files"


def _compare_settings(cohort: Cohort, content: Content) -> Iterator[str]:
    body = cohort.definition.body
    if "source" not in body or cohort.chain.holdings.state(body["source"]) == REDACTED:
        return
    settings = check_settings(parse_settings(content.whole(body["source"]), _NAME), _NAME)
    plan = plan_of(settings, _NAME)
    if "sealed" in body and "fields" in cohort.plan:  # taken from the examples, if not listed
        plan.setdefault("fields", cohort.plan["fields"])
    guessed = evaluator_named(plan["evaluator"]).guessed - settings["plan"].keys()
    plan = cast(Plan, {**plan, **{name: to for name, to in cohort.plan.items() if name in guessed}})
    paths = {
        name: settings["plan"][name] for name in ("key", "examples") if name in settings["plan"]
    }
    paths |= {name: settings[name] for name in AMENDABLE_FILES if name in settings}
    groups = sorted(settings["items"].items())
    in_file = {
        **dict.fromkeys(("values", "due", "packed", "submissions", "results", "read", "read_key")),
        **dict.fromkeys(("ranges", "analysis", "draw", "contest")),
        # Its own version, since a draft may have been written before an upgrade.
        **terms_of(settings, _NAME, body["criterion"]["version"]),
        **read_inputs(settings, _NAME),
        **dict.fromkeys(("key", "examples", *AMENDABLE_FILES)),
        **{name: posixpath.normpath(path) for name, path in paths.items()},
        "plan": plan,
        "id_field": settings["id_field"],
        "key_field": settings["plan"].get("key_field"),
        "items": [{"group": group, "path": posixpath.normpath(path)} for group, path in groups],
    }
    recorded = {**body, "key": None, **content.inputs, "plan": cohort.plan}
    recorded |= {name: file["path"] for name, file in amendable_files(body).items()}
    for name, value in in_file.items():
        if recorded.get(name) != value:
            yield f"the entry does not have the {name} that {_NAME} gives"


def _compare_round(cohort: Cohort, content: Content) -> Iterator[str]:
    source = cohort.definition.body.get("source")
    if cohort.round and source:
        in_file = stored_timing(content.whole(source)).round
        if in_file not in (None, cohort.round):
            yield f"its terms name round {cohort.round}, and {_NAME} gives {in_file}"


def _compare_items_and_key(cohort: Cohort, content: Content) -> Iterator[str]:
    rules = cohort.definition.rules
    items = derive_items(content.inputs, content.read, rules)
    if digest_of_all(item_records(items)) != cohort.items.state.source:
        yield "its items are not those of its frozen files"
        return
    edited = cohort.definition.terms.get("key_file")
    read = (lambda path: content.whole(edited)) if edited else content.read
    if split := split_of(cohort).read():
        column = cohort.definition.body["contest"]["split"]
        if derive_split(content.inputs, column, read, items, rules) != split:
            yield "its split is not that of its key file"
    if cohort.definition.key is not None:
        answers = derive_key(content.inputs, read, items, cohort.plan, rules)
        if not _is_key(cohort, cohort.definition.key, answers):
            yield "its key is not that of its frozen files"


def _is_key(cohort: Cohort, digest: str, answers: list[list[str]]) -> bool:
    """Whether the key has these answers, in the NFC of whichever Python froze it."""
    if digest_of(key_manifest(answers)) == digest:
        return True
    records = cohort.chain.holdings.records(digest)
    recorded = (record if isinstance(record, list) else [record] for record in records)
    return _in_unicode_17(answers) == _in_unicode_17(recorded)


def _in_unicode_17(key: Iterable[list[str]]) -> list[list[str]]:
    return [list(dict.fromkeys(map(unicode_17.renormalised, answers))) for answers in key]


def _compare_examples(cohort: Cohort, content: Content) -> Iterator[str]:
    """A sentence, if the calibration before the freeze left out an example of the frozen table.

    Leaving out one that the evaluator misjudges would turn a red calibration green.
    """
    path = content.inputs.get("examples")
    freeze = cohort.state.freeze
    if path is None or freeze is None:
        return
    used = freeze.calibration.examples if freeze.calibration else {}
    known = {*used, *(retraction["example"] for retraction in cohort.state.retractions)}
    known.update(example.opened_id for example in used.values() if example.opened_id)
    read = partial(beside_examples, content)
    places = {}
    for row in read_examples(content.read(path), path, cohort.definition.rules):
        candidate = candidate_of(cohort, row, read)
        key = example_id(cohort, {"item": row.item, "expect": row.expect, "candidate": candidate})
        places[key] = row.place
        if row.retract:
            known.add(key)
    left_out = [place for key, place in places.items() if key not in known]
    # The reveal opens no retracted example, so each can stand for any one row.
    excused = len(cohort.state.retractions) if cohort.definition.has_seal else 0
    if len(left_out) > excused:
        yield f"the calibration before its freeze leaves out {path}, {some(left_out)}"
