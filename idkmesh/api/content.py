"""A cohort's items, key and files: from the ledger, or from the secret while they are sealed."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from idkmesh_ledger.evaluators.answer_key import answer_text
from idkmesh_ledger.inputs.items import Item, read_items, read_key
from idkmesh_ledger.ledger.chain import Chain
from idkmesh_ledger.ledger.encoding import decode_records, encode, pack
from idkmesh_ledger.ledger.findings import some
from idkmesh_ledger.ledger.holdings import REDACTED
from idkmesh_ledger.rules.state import Cohort
from idkmesh_ledger.store.errors import InputError

if TYPE_CHECKING:
    from idkmesh_ledger.api.secrets import Secret


def derive_items(inputs: dict[str, Any], read: Callable[[str], bytes]) -> list[Item]:
    return [
        item
        for each in inputs["items"]
        for item in read_items(read(each["path"]), each["path"], inputs["id_field"], each["group"])
    ]


def derive_key(
    inputs: dict[str, Any], read: Callable[[str], bytes], items: Sequence[Item], field: str
) -> list[str]:
    path = inputs["key"]
    key = read_key(read(path), path, inputs["id_field"], inputs.get("key_field", field))
    if lacking := [item.id for item in items if key.get(item.id) is None]:
        raise InputError(f"{path} has no answer for {some(lacking)}. Give every item one")
    return [answer_text(key[item.id]) for item in items]


def items_manifest(items: Sequence[Item], *, rows: bool = True) -> bytes:
    records = (encode([item.id, item.group, item.row if rows else None]) for item in items)
    return pack(len(items)) + b"".join(records)


def key_manifest(answers: Iterable[str]) -> bytes:
    return b"".join(map(pack, answers))


def full_candidate(chain: Chain, body: dict[str, Any]) -> dict[str, Any] | None:
    """An outcome's candidate, wherever it is kept. None if it was redacted."""
    if "detached" not in body:
        return dict(body.get("candidate", {}))
    if chain.holdings.state(body["detached"]) == REDACTED:
        return None
    return dict(chain.holdings.manifest(body["detached"], "candidate"))


class Content:
    """Holds no page of the chain, so it stays usable while the ledger moves on."""

    def __init__(self, cohort: Cohort, secret: "Secret | None" = None) -> None:
        self.plan, self._source = cohort.plan, cohort.chain.holdings.source
        self.inputs = cohort.definition["body"]["inputs"]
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
    def answers(self) -> dict[str, str] | None:
        if self._key is None:
            return None
        ids = (item.id for item in self.items)
        return dict(zip(ids, decode_records(self.stream(self._key)), strict=True))

    def run_script(
        self, cases: Sequence[tuple[str, dict[str, Any]]], places: Sequence[str], remedy: str = ""
    ) -> list[float]:
        """The frozen command's score for each item and candidate."""
        from idkmesh_ledger.evaluators.command import ScriptError, score_all

        if not cases:
            return []
        rows = {item.id: item.row or {} for item in self.items}
        requests = [
            {"item": {**rows[item], self.inputs["id_field"]: item}, "candidate": candidate}
            for item, candidate in cases
        ]
        files = {path: self.stream(digest) for path, digest in self.files.items()}
        try:
            return score_all(self.plan["command"], files, requests, self.plan["timeout"])
        except ScriptError as error:
            where = "" if error.index is None else f"{places[error.index]}: "
            raise InputError(f"{where}{error}{remedy}") from None
