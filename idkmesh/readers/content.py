"""A cohort's items, key and files: from the ledger, or from the secret while they are sealed."""

import io
import itertools
import json
import posixpath
import re
import sys
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from operator import itemgetter
from typing import Any, Protocol

from idkmesh_ledger.core.evaluators.answer_key_2 import MAX_ACCEPTED
from idkmesh_ledger.core.evaluators.registry import evaluator_named, evaluator_of
from idkmesh_ledger.core.model.bodies import Candidate, Inputs, Plan
from idkmesh_ledger.core.model.cohort import Cohort
from idkmesh_ledger.core.model.items import Item
from idkmesh_ledger.core.model.manifests import CANDIDATE
from idkmesh_ledger.core.model.outcome import Outcome
from idkmesh_ledger.core.model.track import Track, tracks_of
from idkmesh_ledger.core.model.versions import version_of
from idkmesh_ledger.ledger.format.encoding import encode, pack, unpack_records
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.verify.holdings import REDACTED
from idkmesh_ledger.messages import shown, some
from idkmesh_ledger.readers.examples import Example
from idkmesh_ledger.readers.items import read_items
from idkmesh_ledger.readers.keys import NamedClass, read_key
from idkmesh_ledger.readers.reading_settings import items_reading, key_reading
from idkmesh_ledger.readers.rows import NO_RESULTS_TERMS, SAMPLE_ITEMS, Frozen
from idkmesh_ledger.readers.spool import SpooledRows
from idkmesh_ledger.readers.tables.names import SCORED_CHOICES, normal_name
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.store.text import decode

_POSITION = re.compile("0|[1-9][0-9]{0,8}")


class Sealed(Protocol):
    """What the holder of a cohort's secret knows."""

    objects: dict[str, bytes]

    def open(self, sealed: str) -> dict[str, Any]: ...


def derive_items(inputs: Inputs, read: Callable[[str], bytes], rules: int) -> Sequence[Item]:
    reading = items_reading(inputs, rules)
    groups = [
        read_items(read(each["path"]), each["path"], inputs["id_field"], each["group"], reading)
        for each in inputs["items"]
    ]
    return groups[0] if len(groups) == 1 else SpooledRows(Item, itertools.chain(*groups))


def derive_key(
    inputs: Inputs,
    read: Callable[[str], bytes],
    items: Sequence[Item],
    plan: Plan,
    rules: int,
) -> list[list[str]]:
    """Each item's accepted answers."""
    evaluator = evaluator_named(plan["evaluator"])
    values = key_values(inputs, read, items, plan, rules)
    values = accepted_values(inputs, values, items) if "key_extract" in plan else values
    answers_in = partial(evaluator.key_answers, plan)
    shared = lru_cache(4096)(answers_in)  # most keys have few classes
    answers = [shared(value) if type(value) is str else answers_in(value) for value in values]
    if "key_extract" in plan:  # which accepts several answers
        for at, name in _class_names(values):
            answers[at] = list(dict.fromkeys(answers[at] + shared(name)))
    for at, (value, accepted) in enumerate(zip(values, answers, strict=True)):
        if not 0 < len(accepted) <= MAX_ACCEPTED:
            raise InputError(
                f"{inputs['key']}, item {shown(items[at].id)}: the plan's key_extract"
                f"{', labels' if 'labels' in plan else ''} and match "
                f"find {len(accepted):,} answers in {shown(value)}. Correct the key or those "
                f"settings, so that each item has 1 to {MAX_ACCEPTED:,}"
            )
    return answers


def _class_names(values: list[Any]) -> list[tuple[int, str]]:
    """The position and the name of each value that is a class, if names and numbers cannot mix."""
    named = [(at, value) for at, value in enumerate(values) if type(value) is NamedClass]
    if any(value.is_confusable for _, value in named):
        return []
    return [(at, value.name) for at, value in named]


def by_class_name(values: list[Any]) -> list[Any]:
    """A key's values, with each class as its name, where an answer may give that."""
    names = dict(_class_names(values))
    return [names.get(at, value) for at, value in enumerate(values)]


def key_values(
    inputs: Inputs,
    read: Callable[[str], bytes],
    items: Sequence[Item],
    plan: Plan,
    rules: int,
) -> list[Any]:
    """What the key file has for each item."""
    field = inputs.get("key_field", plan.get("field", "answer"))
    return key_column(inputs, field, read, items, rules, numbers=plan.get("match") == "number")


def key_column(
    inputs: Inputs,
    field: str,
    read: Callable[[str], bytes],
    items: Sequence[Item],
    rules: int,
    *,
    numbers: bool = False,
) -> list[Any]:
    """What one column of the key file has for each item."""
    path = inputs["key"]
    shuffled = version_of(rules).reads_exported_tables and _is_shuffled(items)
    reading = key_reading(inputs, rules)
    key = read_key(
        read(path), path, inputs["id_field"], field, reading, needs_ids=shuffled, numbers=numbers
    )
    values = list(_looked_up(key, items))
    if None in values:
        lacking = [item.id for item, value in zip(items, values, strict=True) if value is None]
        raise InputError(f"{path} has no answer for {some(lacking)}. Give every item one")
    return values


def _looked_up(key: Iterable[tuple[str, Any]], items: Iterable[Item]) -> Iterator[Any]:
    """A key that is in the items' order is never held whole, and equal texts are held once."""
    unread, ahead = iter(key), dict[str, Any]()
    for item in items:
        while item.id not in ahead and (pair := next(unread, None)):
            ahead[pair[0]] = pair[1]
        value = ahead.pop(item.id, None)
        yield sys.intern(value) if type(value) is str else value


def _is_shuffled(items: Sequence[Item]) -> bool:
    """Whether their ids, which all differ, are their positions in another order."""
    if not all(_POSITION.fullmatch(item.id) and int(item.id) < len(items) for item in items):
        return False
    return any(item.id != str(position) for position, item in enumerate(items))


def accepted_values(inputs: Inputs, values: list[Any], items: Sequence[Item]) -> list[Any]:
    """A key's values as answer-key@2 takes them, with several right answers as a list."""
    if inputs.get("key_field") != SCORED_CHOICES:
        return list(map(_listed, values))
    for item, scores in zip(items, values, strict=True):
        marks = list(scores.values()) if isinstance(scores, dict) else []
        if 1 not in marks or any(mark not in (0, 1) for mark in marks):
            raise InputError(
                f"{inputs['key']}, item {shown(item.id)}: {SCORED_CHOICES} must give each choice 0 "
                f"or 1, and one of them 1, but is {shown(scores)}. Partial credit needs a script"
            )
    return [[choice for choice, mark in scores.items() if mark] for scores in values]


def _listed(value: Any) -> Any:
    """A cell of a table equals the list of texts that it spells."""
    with suppress(ValueError, RecursionError):
        if isinstance(value, str) and value.startswith('["'):
            members = json.loads(value)
            if all(isinstance(each, str) and each.encode() for each in members):
                return members
    return value


def item_records(items: Sequence[Item], *, rows: bool = True) -> Iterator[bytes]:
    yield pack(len(items))
    for item in items:
        # Sorting a row's own fields here saves `encode` a copy of all that it holds.
        row = dict(sorted(item.row.items())) if rows and item.row is not None else None
        yield encode([item.id, item.group, row])


def items_manifest(items: Sequence[Item], *, rows: bool = True) -> bytes:
    return _joined(item_records(items, rows=rows))


def key_manifest(answers: Iterable[list[str]]) -> bytes:
    return _joined(pack(each if len(each) > 1 else each[0]) for each in answers)


def _joined(records: Iterable[bytes]) -> bytes:
    buffer = io.BytesIO()  # `join` would first make a list of them
    buffer.writelines(records)
    return buffer.getvalue()


def full_candidate(chain: Chain, outcome: Outcome) -> Candidate | None:
    """An outcome's candidate, wherever it is kept. None if it was redacted."""
    if outcome.detached is None:
        return dict(outcome.candidate)
    if chain.holdings.state(outcome.detached) == REDACTED:
        return None
    return CANDIDATE.read(chain, outcome.detached)


def _accepted(record: str | list[str]) -> list[str]:
    return record if isinstance(record, list) else [record]


class Content:
    """Holds no page of the chain, so it stays usable while the ledger moves on."""

    def __init__(self, cohort: Cohort, secret: Sealed | None = None) -> None:
        self.plan, self._source = cohort.plan, cohort.chain.holdings.source
        self.inputs = cohort.definition.inputs
        self.values, self.ranges = cohort.definition.values, cohort.definition.ranges
        self.files = dict(cohort.definition.files)
        self._items, self._key = cohort.items.state.source, cohort.definition.key
        self.randomness = cohort.state.draw.randomness.hex() if cohort.state.draw else None
        # A script gets just these of a candidate, so that no score rests on a field set aside.
        self.script_fields = None
        if evaluator_of(cohort).gets_only_its_fields:
            self.script_fields = self.plan.get("fields") or None
        self._secret = secret
        if secret and cohort.is_sealed:
            opening = secret.open(cohort.definition.body["sealed"]["commitment"])
            self.files.update(opening["files"])
            self._items = opening.get("items", self._items)
            self._key = opening.get("key", self._key)

    def stream(self, digest: str) -> Iterator[bytes]:
        if self._secret and digest in self._secret.objects:
            yield self._secret.objects[digest]
        else:
            yield from self._source.stream(digest)

    def read(self, path: str) -> bytes:
        return self.whole(self.files[path])

    def whole(self, digest: str) -> bytes:
        return _joined(self.stream(digest))

    def _records(self, digest: str) -> Iterator[Any]:
        """The rules have checked their form, or the holder of the secret wrote them."""
        return unpack_records(self.stream(digest))

    def each_item(self) -> Iterator[Item]:
        records = itertools.islice(self._records(self._items), 1, None)
        return map(partial(tuple.__new__, Item), records)

    @cached_property
    def items(self) -> list[Item]:
        return list(self.each_item())

    @cached_property
    def sample(self) -> list[Item]:
        return list(itertools.islice(self.each_item(), SAMPLE_ITEMS))

    def key_records(self) -> Iterator[list[str]]:
        """Each item's accepted answers, in order. Nothing if there is no key to read."""
        return map(_accepted, self._records(self._key) if self._key else ())

    @cached_property
    def answers(self) -> dict[str, list[str]] | None:
        return self.answers_of(None)

    def answers_of(self, ids: Container[str] | None) -> dict[str, list[str]] | None:
        if self._key is None:
            return None
        items = itertools.islice(self._records(self._items), 1, None)
        pairs = zip(map(itemgetter(0), items), self._records(self._key), strict=True)
        return {item: _accepted(each) for item, each in pairs if ids is None or item in ids}


def every_arm(cohort: Cohort) -> dict[str, str | None]:
    """The model of each arm, frozen or later. A submission never had a result file here."""
    tracks = (track for track in tracks_of(cohort) if not track.submitter)
    return {arm: model for track in tracks for arm, model in track.arms.items()}


def frozen_view(track: Track, content: Content) -> Frozen:
    """What a reader of result files may know of a track."""
    cohort, body = track.cohort, track.cohort.definition.body
    own = track.joining.files if track.joining else {}
    # A harness's task file, which its logs are held against, may be the runner.
    runner = {body["runner"]["path"]: body["runner"]["object"]} if "runner" in body else {}
    files = content.files | runner | own
    return Frozen(
        arms=track.arms,
        repeats=cohort.definition.repeats,
        metrics=cohort.definition.metrics,
        plan=cohort.plan,
        id_field=body["inputs"]["id_field"],
        groups=[name for name, _ in cohort.items.state.groups.items() if name],
        items=lambda: content.items,
        values={} if evaluator_of(cohort).is_guarded else cohort.definition.values,
        rules=cohort.version.number,
        files={path: partial(content.whole, each) for path, each in files.items()},
        own_files=own.keys(),
        sample=lambda: content.sample,
        results=body.get("results", NO_RESULTS_TERMS),
        key_field=body["inputs"].get("key_field", ""),
    )


def beside_examples(content: Content, file: str) -> bytes:
    """A frozen file, as the frozen table of examples names it."""
    folder = posixpath.dirname(content.inputs["examples"])
    return content.read(posixpath.normpath(posixpath.join(folder, file)))


def candidate_of(cohort: Cohort, row: Example, read: Callable[[str], bytes]) -> dict[str, Any]:
    field, fields = cohort.plan.get("field", "answer"), row.candidate
    named = {field if normal_name(k) == normal_name(field) else k: v for k, v in fields.items()}
    return {**named, field: decode(read(row.file), row.file).rstrip("\r\n")} if row.file else named
