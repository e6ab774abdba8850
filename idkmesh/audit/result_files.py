"""For `reproduce`: whether the stored result files say what the outcomes do."""

from collections.abc import Callable
from functools import partial
from typing import Any

from idkmesh_ledger.audit.observed import Outcome, Outcomes
from idkmesh_ledger.core.evaluators.registry import evaluator_of
from idkmesh_ledger.core.rules.outcomes import is_open
from idkmesh_ledger.core.rules.rows import slot_of
from idkmesh_ledger.core.rules.sources import note_reading
from idkmesh_ledger.core.state.cohort import Cohort
from idkmesh_ledger.core.state.later_arms import part_of
from idkmesh_ledger.core.state.slots import content_fingerprint
from idkmesh_ledger.ledger.format.findings import RefusedError
from idkmesh_ledger.ledger.verify.holdings import REDACTED
from idkmesh_ledger.ledger.verify.pages import Column, Pages
from idkmesh_ledger.readers.content import Content, frozen_view, full_candidate
from idkmesh_ledger.readers.results import stream_results
from idkmesh_ledger.readers.rows import IN_MEMORY, Options, Results, Row, noted, said
from idkmesh_ledger.store.errors import InputError


class ResultFiles:
    """Of a cohort or a later arm. `parts` has the outcomes of every part, since a file may too."""

    def __init__(
        self,
        cohort: Cohort,
        parts: dict[Cohort, Outcomes],
        differs: Callable[[str, int, str], None],
    ) -> None:
        """`differs` hears the code, seq and detail of each finding."""
        self._cohort, self._chain, self._evaluator = cohort, cohort.chain, evaluator_of(cohort)
        self._parts, self._outcomes, self._differs = parts, parts[cohort], differs
        self.read = self.withheld = 0  # files
        self.compared = 0  # outcomes that are no error

    def read_again(self, content: Content) -> None:
        holdings = self._chain.holdings
        for digest in self._outcomes.sources:
            source = holdings.manifest(digest, "source")
            if source["format"] == IN_MEMORY and "file" not in source:
                continue
            files = [source.get("file"), *source.get("companions", {}).values()]
            if any(file is None or holdings.state(file) == REDACTED for file in files):
                # A sealed cohort never stored its files, and its scores do not rest on them.
                is_sealed = "sealed" in self._cohort.definition["body"]
                self.withheld += "file" in source or not is_sealed
                continue
            stream, first = partial(holdings.source.stream, files[0]), self._outcomes.first(digest)
            others = (b"".join(holdings.source.stream(file)) for file in files[1:])
            options = Options(format=source["format"], **source.get("options", {}))
            beside = dict(zip(source.get("companions", {}), others, strict=True))
            frozen = frozen_view(part_of(self._cohort.whole, options.arm), content)
            try:
                results = stream_results(stream, source["name"], frozen, options, beside)
                self._compare(source, results, digest, first)
            except (InputError, RefusedError) as error:
                self._differs("source-mismatch", first, str(error))
            self.read += 1
            self.compared += self._outcomes.scored[digest]

    def _compare(self, source: dict[str, Any], results: Results, digest: str, first: int) -> None:
        cohort, name = self._cohort, source["name"]
        evaluator = evaluator_of(cohort)
        early = results.started is not None and results.started < source.get("started", 2**63)
        if early or not set(results.flags) <= set(source.get("flags", ())):
            self._differs(
                "source-mismatch", first, f"the date or the edits of {name} were left out"
            )
        self._compare_cautions(source, noted(results), first)
        left_out, most = source.get("left_out", 0), cohort.definition["retries"] + 1
        in_file = Column(Pages(), "", 1)  # marks each try of each slot that the file has
        for row in results.rows:
            part = part_of(cohort, row.arm)
            slot = slot_of(part, row.item, row.arm, row.repeat)
            # A row that another file brought first must still be what was recorded.
            if tries := self._tries_like(row, part, slot):
                for attempt in tries if part is cohort else ():
                    in_file.set(slot * most + attempt - 1, b"\1")
            elif left_out and _was_final(part, slot, first):
                left_out -= 1
            else:
                self._differs("source-mismatch", first, f"{name}, {row.place} was never recorded")
        for entry in self._outcomes.of_source(digest):
            if not in_file.get(entry.slot_in(cohort) * most + int(entry.body["try"]) - 1)[0]:
                where = f"item {entry.body['item']}, arm {entry.body['arm']}"
                code = "wrong-score" if evaluator.is_reported else "source-mismatch"
                self._differs(code, entry.seq, f"{name} says something else for {where}")

    def _compare_cautions(self, source: dict[str, Any], found: dict[str, Any], seq: int) -> None:
        cohort = self._cohort
        if cohort.rules == 1:  # its entries could not say so, but this reader's claim can
            note_reading(cohort, {"name": source["name"], **found})
            return
        recorded = {each["code"] for each in source.get("cautions", ())}
        for each in found.get("cautions", ()):
            if each["code"] not in recorded:
                detail = f"the caution {each['code']} was left out: {each['detail']}"
                self._differs("source-mismatch", seq, detail)
        if found.get("settings") != source.get("settings"):
            detail = f"the settings recorded for {source['name']} are not those in the file"
            self._differs("source-mismatch", seq, detail)

    def _tries_like(self, row: Row, part: Cohort, slot: int) -> list[int]:
        """The numbers of the slot's tries that say what the row does."""
        stated = said(row, self._evaluator)
        content = content_fingerprint(stated)
        like = [
            attempt
            for attempt, each in enumerate(part.slots.tries(slot), 1)
            if each.content == content and stated.get("score", each.score) == each.score
        ]
        for entry in self._parts[part].detached_in(row.item, row.arm, row.repeat):
            like += [int(entry.body["try"])] * self._is_from(stated, entry)
        return like

    def _is_from(self, row: dict[str, Any], entry: Outcome) -> bool:
        if "score" in row and row["score"] != entry.body.get("score"):
            return False
        given = self._evaluator.as_given(entry.body)
        body = {name: value for name, value in given.items() if name != "detached"}
        return _agrees(row, body, full_candidate(self._chain, entry.body))


def _was_final(part: Cohort, slot: int, seq: int) -> bool:
    """Whether the slot could take no more outcomes by that entry."""
    tries = part.slots.tries(slot)
    return all(each.seq < seq for each in tries) and not is_open(part, tries)


def _agrees(row: dict[str, Any], body: dict[str, Any], candidate: dict[str, Any] | None) -> bool:
    """The part of a detached candidate that stayed in the entry must be the row's too."""
    inline = {name: row.get("candidate", {}).get(name) for name in body.get("candidate", {})}
    if content_fingerprint({**row, "candidate": inline}) != content_fingerprint(body):
        return False
    return candidate is None or content_fingerprint(row) == content_fingerprint(
        {**body, "candidate": candidate}
    )
