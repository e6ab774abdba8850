"""A cohort's items, key and files: from the ledger, or from the secret while they are sealed."""

import json
import posixpath
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import islice
from typing import Any, Protocol

from idkmesh_ledger.core.evaluators.answer_key_2 import MAX_ACCEPTED
from idkmesh_ledger.core.evaluators.registry import evaluator_named, evaluator_of
from idkmesh_ledger.core.state.cohort import Cohort
from idkmesh_ledger.core.state.items import Item
from idkmesh_ledger.ledger.format.encoding import decode_records, encode, pack
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.verify.holdings import REDACTED
from idkmesh_ledger.readers.examples import Example
from idkmesh_ledger.readers.items import read_items, read_key
from idkmesh_ledger.readers.reading_settings import items_reading, key_reading
from idkmesh_ledger.readers.rows import SAMPLE_ITEMS, Frozen
from idkmesh_ledger.readers.tables.names import normal_name
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.store.text import decode, shown, some


class Sealed(Protocol):
    """What the holder of a cohort's secret knows."""

    objects: dict[str, bytes]

    def open(self, sealed: str) -> dict[str, Any]: ...


def derive_items(inputs: dict[str, Any], read: Callable[[str], bytes], rules: int) -> list[Item]:
    reading = items_reading(inputs, rules)
    return [
        item
        for each in inputs["items"]
        for item in read_items(
            read(each["path"]), each["path"], inputs["id_field"], each["group"], reading
        )
    ]


def derive_key(
    inputs: dict[str, Any],
    read: Callable[[str], bytes],
    items: Sequence[Item],
    plan: dict[str, Any],
    rules: int,
) -> list[list[str]]:
    """Each item's accepted answers."""
    evaluator = evaluator_named(plan["evaluator"])
    values = key_values(inputs, read, items, plan, rules)
    values = list(map(_listed, values)) if "key_extract" in plan else values
    answers = [evaluator.key_answers(plan, value) for value in values]
    for item, value, accepted in zip(items, values, answers, strict=True):
        if not 0 < len(accepted) <= MAX_ACCEPTED:
            raise InputError(
                f"{inputs['key']}, item {shown(item.id)}: the plan's key_extract and match find "
                f"{len(accepted):,} answers in {shown(value)}. Correct the key or those "
                f"settings, so that each item has 1 to {MAX_ACCEPTED:,}"
            )
    return answers


def key_values(
    inputs: dict[str, Any],
    read: Callable[[str], bytes],
    items: Sequence[Item],
    plan: dict[str, Any],
    rules: int,
) -> list[Any]:
    """What the key file has for each item."""
    path = inputs["key"]
    ids, positions = [item.id for item in items], list(map(str, range(len(items))))
    shuffled = rules > 1 and ids != positions and set(ids) == set(positions)
    field = inputs.get("key_field", plan.get("field", "answer"))
    reading = key_reading(inputs, rules)
    numbers = plan.get("match") == "number"
    key = read_key(
        read(path), path, inputs["id_field"], field, reading, needs_ids=shuffled, numbers=numbers
    )
    if lacking := [item.id for item in items if key.get(item.id) is None]:
        raise InputError(f"{path} has no answer for {some(lacking)}. Give every item one")
    return [key[each] for each in ids]


def _listed(value: Any) -> Any:
    """A cell of a table equals the list of texts that it spells."""
    with suppress(ValueError, RecursionError):
        if isinstance(value, str) and value.startswith('["'):
            members = json.loads(value)
            if all(isinstance(each, str) and each.encode() for each in members):
                return members
    return value


def items_manifest(items: Sequence[Item], *, rows: bool = True) -> bytes:
    records = (encode([item.id, item.group, item.row if rows else None]) for item in items)
    return pack(len(items)) + b"".join(records)


def key_manifest(answers: Iterable[list[str]]) -> bytes:
    return b"".join(pack(each if len(each) > 1 else each[0]) for each in answers)


def full_candidate(chain: Chain, body: dict[str, Any]) -> dict[str, Any] | None:
    """An outcome's candidate, wherever it is kept. None if it was redacted."""
    if "detached" not in body:
        return dict(body.get("candidate", {}))
    if chain.holdings.state(body["detached"]) == REDACTED:
        return None
    return dict(chain.holdings.manifest(body["detached"], "candidate"))


class Content:
    """Holds no page of the chain, so it stays usable while the ledger moves on."""

    def __init__(self, cohort: Cohort, secret: Sealed | None = None) -> None:
        self.plan, self._source = cohort.plan, cohort.chain.holdings.source
        self.inputs = cohort.definition["body"]["inputs"]
        self.values = cohort.definition["body"].get("values", {})
        self.files = dict(cohort.definition["files"])
        self._items, self._key = cohort.items.record["source"], cohort.definition["key"]
        self._secret = secret
        if secret and cohort.is_sealed:
            opening = secret.open(cohort.definition["body"]["sealed"]["commitment"])
            self.files.update(opening["files"])
            self._items = opening.get("items", self._items)
            self._key = opening.get("key", self._key)

    def stream(self, digest: str) -> Iterator[bytes]:
        if self._secret and digest in self._secret.objects:
            yield self._secret.objects[digest]
        else:
            yield from self._source.stream(digest)

    def read(self, path: str) -> bytes:
        return b"".join(self.stream(self.files[path]))

    @cached_property
    def items(self) -> list[Item]:
        records = decode_records(self.stream(self._items))
        next(records)
        return list(map(Item._make, records))

    @cached_property
    def sample(self) -> list[Item]:
        records = decode_records(self.stream(self._items))
        return list(map(Item._make, islice(records, 1, SAMPLE_ITEMS + 1)))

    def key_records(self) -> Iterator[list[str]]:
        """Each item's accepted answers, in order. Nothing if there is no key to read."""
        for record in decode_records(self.stream(self._key)) if self._key else ():
            yield record if isinstance(record, list) else [record]

    @cached_property
    def answers(self) -> dict[str, list[str]] | None:
        if self._key is None:
            return None
        return dict(zip((item.id for item in self.items), self.key_records(), strict=True))


def frozen_view(cohort: Cohort, content: Content) -> Frozen:
    body = cohort.definition["body"]
    return Frozen(
        arms={arm["name"]: arm.get("model") for arm in body["arms"]},
        repeats=cohort.definition["repeats"],
        metrics=cohort.definition["metrics"],
        plan=cohort.plan,
        id_field=body["inputs"]["id_field"],
        groups=[name for name, _ in cohort.items.record["groups"] if name],
        items=lambda: content.items,
        values={} if evaluator_of(cohort).is_guarded else cohort.slots.values,
        rules=cohort.rules,
        files={path: partial(content.read, path) for path in content.files},
        sample=lambda: content.sample,
        results=body.get("results", {}),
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
