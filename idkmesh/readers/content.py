"""A cohort's items, key and files: from the ledger, or from the secret while they are sealed."""

import itertools
import posixpath
from collections.abc import Callable, Container, Iterator
from functools import cached_property, partial
from operator import itemgetter
from typing import Any, Protocol

from idkmesh_ledger.core.evaluators.registry import evaluator_of
from idkmesh_ledger.core.model.bodies import Candidate
from idkmesh_ledger.core.model.cohort import Cohort
from idkmesh_ledger.core.model.items import Item
from idkmesh_ledger.core.model.manifests import CANDIDATE
from idkmesh_ledger.core.model.outcome import Outcome
from idkmesh_ledger.core.model.track import Track, tracks_of
from idkmesh_ledger.ledger.format.encoding import unpack_records
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.verify.holdings import REDACTED
from idkmesh_ledger.readers.deriving import joined
from idkmesh_ledger.readers.examples import Example
from idkmesh_ledger.readers.rows import NO_RESULTS_TERMS, SAMPLE_ITEMS, Frozen
from idkmesh_ledger.readers.tables.names import normal_name
from idkmesh_ledger.store.text import decode


class Sealed(Protocol):
    """What the holder of a cohort's secret knows."""

    objects: dict[str, bytes]

    def open(self, sealed: str) -> dict[str, Any]: ...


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
    """Reads a cohort's items, key and files.

    It holds no page of the chain, so it stays usable while the ledger moves on.
    """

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
        return joined(self.stream(digest))

    def _records(self, digest: str) -> Iterator[Any]:
        """A manifest's records, unchecked: the rules checked them, or the sealer wrote them."""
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
    """The model of each arm, frozen or later. Submissions have no result file, and are left out."""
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
    """The content of a frozen file, whose path is relative to the table of examples."""
    folder = posixpath.dirname(content.inputs["examples"])
    return content.read(posixpath.normpath(posixpath.join(folder, file)))


def candidate_of(cohort: Cohort, row: Example, read: Callable[[str], bytes]) -> Candidate:
    """An example's candidate, with its answer, or its file's text, under the plan's own field."""
    field = cohort.plan.get("field", "answer")
    candidate: Candidate = {}
    for name, value in row.candidate.items():
        is_answer = normal_name(name) == normal_name(field)
        candidate[field if is_answer else name] = value
    if row.file:
        candidate[field] = decode(read(row.file), row.file).rstrip("\r\n")
    return candidate
