"""For `reproduce`: whether the stored result files say what the outcomes do."""

from collections.abc import Callable
from math import inf

from idkmesh_ledger.audit.observed import ObservedOutcomes
from idkmesh_ledger.audit.table.unread import UnreadFields
from idkmesh_ledger.core.evaluators.registry import evaluator_of
from idkmesh_ledger.core.evaluators.sameness import (
    fields_hash,
    given_hash,
    needed_fields,
    needed_part,
    unread_part,
)
from idkmesh_ledger.core.model.bodies import Candidate
from idkmesh_ledger.core.model.manifests import SOURCE, Source
from idkmesh_ledger.core.model.outcome import CONTENT_HASH_BYTES, NOT_GIVEN, Outcome, content_hash
from idkmesh_ledger.core.model.slots import Slot
from idkmesh_ledger.core.model.stored_files import file_content, stored_file
from idkmesh_ledger.core.model.track import Track, track_with
from idkmesh_ledger.core.rules.result_files import note_reading
from idkmesh_ledger.ledger.format.findings import RefusedError
from idkmesh_ledger.ledger.verify.holdings import REDACTED
from idkmesh_ledger.ledger.verify.pages import Column, Pages
from idkmesh_ledger.readers.content import Content, frozen_view, full_candidate
from idkmesh_ledger.readers.results import read_results
from idkmesh_ledger.readers.rows import (
    IN_MEMORY,
    Options,
    Results,
    as_stated,
    noted,
    recorded_columns,
)
from idkmesh_ledger.store.errors import InputError


class _TriesInFile:
    """The tries that a file has a row for, by number, with the hash of each one's unread fields."""

    def __init__(self) -> None:
        self._first = Column(Pages(), "", CONTENT_HASH_BYTES)
        self._further = set[tuple[int, bytes]]()  # a file may list one try twice
        self._of_no_fields = fields_hash({})

    def add(self, number: int, unread: Candidate) -> None:
        hashed = fields_hash(unread) if unread else self._of_no_fields
        if not self.has(number):
            self._first.set(number, hashed)
        elif hashed != self._first.get(number):
            self._further.add((number, hashed))

    def has(self, number: int) -> bool:
        return any(self._first.get(number))

    def agrees(self, number: int, unread: Candidate | None) -> bool:
        """Whether a row for this try has these fields. Redacted ones, None, cannot disagree."""
        if unread is None:
            return True
        hashed = fields_hash(unread) if unread else self._of_no_fields
        return hashed == self._first.get(number) or (number, hashed) in self._further


class ResultFiles:
    """Reads one track's result files again, and compares them with its outcomes.

    `by_track` has the outcomes of every track, since one file may hold rows of several.
    """

    def __init__(
        self,
        track: Track,
        by_track: dict[int, ObservedOutcomes],
        differs: Callable[[str, int, str], None],
    ) -> None:
        """`differs` is called with the code, seq and detail of each finding."""
        self._track, self._cohort, self._chain = track, track.cohort, track.chain
        self._by_track, self._outcomes, self._differs = by_track, by_track[track.number], differs
        self._needed, self._unread = needed_fields(track.cohort), UnreadFields(track.cohort)
        self.read = self.withheld = 0  # files
        self.compared = 0  # outcomes that are no error

    def read_again(self, content: Content) -> None:
        """Read each stored file as its import did, and compare it with what was recorded."""
        holdings = self._chain.holdings
        for digest in self._outcomes.sources:
            source = SOURCE.read(self._chain, digest)
            if source["format"] == IN_MEMORY and "file" not in source:
                continue
            files = [stored_file(source), *source.get("companions", {}).values()]
            if any(file is None or holdings.state(file) == REDACTED for file in files):
                # A sealed cohort never stored its files, and its scores do not rest on them.
                self.withheld += "file" in source or not self._cohort.definition.has_seal
                continue
            first_seq = next(self._outcomes.of_source(digest)).seq
            try:
                self._compare(source, self._results(source, content), digest, first_seq)
            except (InputError, RefusedError) as error:
                self._differs("source-mismatch", first_seq, str(error))
            self.read += 1
            self.compared += self._outcomes.scored[digest]

    def _results(self, source: Source, content: Content) -> Results:
        stream = self._chain.holdings.source.stream
        companions = source.get("companions", {})
        beside = {name: b"".join(stream(digest)) for name, digest in companions.items()}
        only_known = "unknown_rows" in source
        options = Options(source["format"], only_known=only_known, **source.get("options", {}))
        frozen = frozen_view(track_with(self._cohort, options.arm), content)
        file = file_content(self._chain, source)
        return read_results(file, source["name"], frozen, options, beside)

    def _compare(self, source: Source, results: Results, digest: str, first_seq: int) -> None:
        name = source["name"]
        is_older = results.started is not None and results.started < source.get("started", inf)
        if is_older or not set(results.flags) <= set(source.get("flags", ())):
            detail = f"the date or the edits of {name} were left out"
            self._differs("source-mismatch", first_seq, detail)
        options = Options(columns=source.get("options", {}).get("columns", {}))
        if "columns" in source and source["columns"] != recorded_columns(results.columns, options):
            detail = f"the columns recorded for {name} are not those in the file"
            self._differs("source-mismatch", first_seq, detail)
        if source.get("unknown_rows", 0) != results.unknown_rows:
            detail = f"{name} has {results.unknown_rows:,} rows for items that were not frozen"
            self._differs(
                "source-mismatch", first_seq, f"{detail}, and another number was recorded"
            )
        self._compare_cautions(source, noted(name, results), first_seq)
        # Every row was recorded, from this file or from another that brought it first.
        may_be_left_out = source.get("left_out", 0)
        may_be_open = source.get("left_open", 0) if evaluator_of(self._cohort).may_decline else 0
        in_file = _TriesInFile()
        undrawn = 0
        for row in results.rows:
            if self._cohort.is_undrawn(row.item):
                undrawn += 1
                continue
            track = track_with(self._cohort, row.arm)
            slot = track.slot_for(row)
            if attempts := self._tries_like(row, track, slot):
                for attempt, unread in attempts if track.number == self._track.number else ():
                    in_file.add(self._try_number(slot, attempt), unread)
            elif may_be_left_out and _was_final(track, slot, first_seq):
                may_be_left_out -= 1
            elif may_be_open:
                may_be_open -= 1
                self._note_if_replaced(track, slot, f"{name}, {row.place}")
            else:
                detail = f"{name}, {row.place} was never recorded"
                self._differs("source-mismatch", first_seq, detail)
        if undrawn != source.get("undrawn", 0):
            detail = f"{name} has another number of rows for undrawn items than was recorded"
            self._differs("source-mismatch", first_seq, detail)
        # Every outcome that names the file is in it.
        code = "wrong-score" if evaluator_of(self._cohort).is_reported else "source-mismatch"
        for observed in self._outcomes.of_source(digest):
            outcome = observed.outcome
            number = self._try_number(self._track.slot_for(outcome), outcome.attempt)
            where = f"item {outcome.item}, arm {outcome.arm}"
            if not in_file.has(number):
                self._differs(code, observed.seq, f"{name} says something else for {where}")
            elif not in_file.agrees(number, self._unread.of(observed.body)):
                detail = f"{name} has other unread fields for {where}"
                self._differs("source-mismatch", observed.seq, detail)

    def _note_if_replaced(self, track: Track, slot: Slot, place: str) -> None:
        """Note a caution if another outcome took the slot of a row that got no score.

        Such a row leaves its slot open, and so buys a try that nobody froze.
        """
        if not track.takes_another(track.slots.tries(slot)):
            detail = f"{place} got no score from the script, and another outcome took its slot"
            track.note_caution("rows-left-out", detail)

    def _try_number(self, slot: Slot, attempt: int) -> int:
        """The place of a try among all that the track's slots can have."""
        return self._track.slots.number(slot) * (self._track.retries + 1) + attempt - 1

    def _compare_cautions(self, source: Source, found: Source, seq: int) -> None:
        if not self._cohort.version.notes_cautions:  # this reader's claim can say so all the same
            note_reading(self._track, found)
            return
        recorded = {caution["code"] for caution in source.get("cautions", ())}
        for caution in found.get("cautions", ()):
            if caution["code"] not in recorded:
                detail = f"the caution {caution['code']} was left out: {caution['detail']}"
                self._differs("source-mismatch", seq, detail)
        if found.get("settings") != source.get("settings"):
            detail = f"the settings recorded for {source['name']} are not those in the file"
            self._differs("source-mismatch", seq, detail)

    def _tries_like(self, row: Outcome, track: Track, slot: Slot) -> list[tuple[int, Candidate]]:
        """The slot's tries that say what the row does, each with the fields that it leaves out."""
        stated = as_stated(row, evaluator_of(self._cohort))
        like = [(attempt, NOT_GIVEN) for attempt in self._tries_stating(stated, track, slot)]
        if self._needed and (unread := unread_part(row.candidate, self._needed)):
            stated = stated._replace(candidate=needed_part(row.candidate, self._needed))
            like += [(attempt, unread) for attempt in self._tries_stating(stated, track, slot)]
        return like

    def _tries_stating(self, stated: Outcome, track: Track, slot: Slot) -> list[int]:
        """The numbers of the slot's tries that have the content and score of `stated`."""
        content = content_hash(stated)
        like = [
            attempt
            for attempt, recorded in enumerate(track.slots.tries(slot), 1)
            if recorded.content_hash == content and stated.score in (None, recorded.score)
        ]
        for observed in self._by_track[track.number].detached_in_slot_of(stated):
            if self._is_detached_from(stated, observed.outcome):
                like.append(observed.outcome.attempt)
        return like

    def _is_detached_from(self, row: Outcome, recorded: Outcome) -> bool:
        """Whether both the part in the entry and the whole candidate are the row's."""
        if row.score not in (None, recorded.score):
            return False
        whole, recorded = full_candidate(self._chain, recorded), recorded._replace(detached=None)
        inline = {name: row.candidate.get(name) for name in recorded.candidate}
        if content_hash(row._replace(candidate=inline)) != given_hash(self._cohort, recorded):
            return False
        if whole is None:  # it was redacted
            return True
        return content_hash(row) == given_hash(self._cohort, recorded._replace(candidate=whole))


def _was_final(track: Track, slot: Slot, seq: int) -> bool:
    """Whether the slot could take no more outcomes by that entry."""
    tries = track.slots.tries(slot)
    return all(recorded.seq < seq for recorded in tries) and not track.takes_another(tries)
