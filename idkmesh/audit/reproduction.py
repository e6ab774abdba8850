"""`reproduce`: after the audit, do again what the rules only take a signer's word for."""

import shlex
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from idkmesh_ledger.advice.before_freeze import content_flaws
from idkmesh_ledger.audit.console import Console
from idkmesh_ledger.audit.frozen_files import disagreements
from idkmesh_ledger.audit.places import find_place
from idkmesh_ledger.audit.rescoring import Permission, meets_agreement
from idkmesh_ledger.audit.scripts.answers import Answer
from idkmesh_ledger.audit.scripts.frozen import Case, run_script
from idkmesh_ledger.audit.scripts.sandbox import enforced
from idkmesh_ledger.audit.verification import (
    Request,
    Verification,
    audit_of,
    chosen_cohorts,
    opened,
    verification_of,
)
from idkmesh_ledger.core.evaluators.command import code_files
from idkmesh_ledger.core.evaluators.registry import evaluator_of
from idkmesh_ledger.core.rules.outcomes import is_open, slot_of
from idkmesh_ledger.core.rules.sources import note_reading
from idkmesh_ledger.core.state.cohort import Cohort
from idkmesh_ledger.core.state.later_arms import part_of, parts_of
from idkmesh_ledger.core.state.slots import ASSERTED, content_fingerprint
from idkmesh_ledger.ledger.format.entry import Entry
from idkmesh_ledger.ledger.format.findings import Finding, RefusedError
from idkmesh_ledger.ledger.verify.holdings import REDACTED
from idkmesh_ledger.readers.content import Content, frozen_view, full_candidate
from idkmesh_ledger.readers.results import read_results
from idkmesh_ledger.readers.rows import IN_MEMORY, Options, Results, noted, said
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.store.text import shown

_MAX_FINDINGS = 50


@dataclass
class Rerun:
    """What was done again for one cohort, and what was not."""

    cohort: str
    examples: int = 0
    scores: int = 0  # computed again; a reported score is only read again, and is not counted
    files: int = 0  # the cohort file, items, keys and result files that were read again
    verdict: bool = False
    not_rerun: list[str] = field(default_factory=list)
    code: list[str] = field(default_factory=list)  # the frozen files that its script may run
    sandbox: list[str] = field(default_factory=list)  # what was enforced, if it ran confined
    differing: int = 0  # examples and scores that came out otherwise, within `agreement` or not
    arm: str | None = None  # if this is of a later arm


@dataclass
class Reproduction(Verification):
    reproduced: list[Rerun] = field(default_factory=list)
    complete: bool = False  # every calibration, score and verdict was computed again, and agrees


class _Stated(NamedTuple):
    seq: int
    score: float
    slot: int | None  # None for a calibration example, which keeps no values


_Slot = tuple[Cohort, int]


def _slot_in(cohort: Cohort, item: str, arm: str, repeat: int) -> _Slot:
    part = part_of(cohort, arm)
    return part, slot_of(part, item, arm, repeat)


class _Reproducer:
    """For a cohort or a later arm. `parts` has the entries of every part, since a file may too."""

    def __init__(
        self,
        cohort: Cohort,
        parts: dict[Cohort, list[Entry]],
        permission: Permission,
        console: Console,
    ) -> None:
        entries, self._parts, self._by_part = (
            parts[cohort],
            parts,
            dict[Cohort, dict[_Slot, list[Entry]]](),
        )
        self._cohort, self._chain = cohort, cohort.chain
        self._permission, self._console = permission, console
        self._outcomes = [entry for entry in entries if entry.kind == "outcome"]
        self._calibrations = [entry for entry in entries if entry.kind == "calibration"]
        self.rerun = Rerun(cohort.id, verdict=cohort.record["verdict"] is not None)
        self.rerun.arm = cohort.naming.get("arm")
        self.findings: list[Finding] = []
        self.warnings: list[str] = []  # flaws that the freeze did not put on the record

    @property
    def got_every_score(self) -> bool:
        """Whether its script ran again on every candidate, and agreed with the ledger."""
        scored = sum("error" not in entry.body for entry in self._outcomes)
        ran = evaluator_of(self._cohort).runs_script and not self.rerun.differing
        return ran and not self.findings and 0 < scored == self.rerun.scores

    def _differs(self, code: str, seq: int | None, detail: str) -> None:
        if len(self.findings) < _MAX_FINDINGS:
            self.findings.append(Finding(code, seq, f"{self._cohort.label}: {detail}"))

    def _skip(self, count: int, what: str) -> None:
        if count:
            self.rerun.not_rerun.append(f"{count:,} {what}")

    def list_code(self) -> None:
        cohort = self._cohort
        if evaluator_of(cohort).runs_script and cohort.whole is cohort:
            self.rerun.code = code_files(cohort)
            self._console.note(f"{cohort.id} is scored by: {shlex.join(cohort.plan['command'])}")
            for path in self.rerun.code:
                self._console.note(f"  frozen file, to read with `cat`: {path}")

    def run(self) -> None:
        cohort = self._cohort
        if cohort.is_mesh:
            self._count_examples()
            self._attempts()
            return
        content = Content(cohort)
        if cohort.is_sealed:
            self.rerun.not_rerun.append("whatever needs the sealed files, until the reveal")
        elif cohort.whole is cohort:
            self._definition(content)
        self._detached()
        read_again = self._result_files(content)
        scored = [entry for entry in self._outcomes if "error" not in entry.body]
        if evaluator_of(cohort).is_reported:
            compared = sum(entry.digest in read_again for entry in scored)
            self._skip(len(scored) - compared, "reported scores, with no stored file to compare")
            self._skip(compared, "reported scores, which were only compared with their files")
        elif cohort.key is not None:
            self._count_examples()
            self.rerun.scores = len(scored)
        elif not cohort.is_sealed:
            self._script(content, scored)

    def _detached(self) -> None:
        """The rules score the part in the entry; a reviewer reads the object."""
        for entry in (each for each in self._outcomes if "detached" in each.body):
            whole = full_candidate(self._chain, entry.body)
            if whole is not None and not entry.body.get("candidate", {}).items() <= whole.items():
                detail = f"the candidate for item {entry.body['item']} is not the one in its object"
                self._differs("source-mismatch", entry.seq, detail)

    def _count_examples(self) -> None:
        """The audit has just run the built-in evaluators on every example."""
        listed = (
            self._chain.holdings.manifest(e.body["examples"], "examples")
            for e in self._calibrations
        )
        examples = [example for each in listed for example in each]
        opened_now = self._cohort.opened_examples
        self.rerun.examples = sum("sealed" not in e or e["sealed"] in opened_now for e in examples)

    def _attempts(self) -> None:
        from idkmesh_ledger.core.evaluators.patch import assess

        lacking = 0
        for entry in self._outcomes:
            _, stated, judgement = assess(self._cohort, entry.body)
            lacking += judgement is None
            self.rerun.scores += judgement is not None
            if judgement and stated["score"] != entry.body.get("score"):
                detail = f"the opened plan scores {entry.body['item']} {stated['score']}"
                self._differs("wrong-score", entry.seq, detail)
        self._skip(lacking, "scores whose patch is absent or whose plan is hidden")

    def _definition(self, content: Content) -> None:
        cohort = self._cohort
        for cause in disagreements(cohort, content):
            self._differs("source-mismatch", cohort.record["seq"], cause)
        self.rerun.files += 1 + len(content.inputs["items"]) + (cohort.key is not None)
        if freeze := cohort.record["freeze"]:
            on_record = freeze["body"].get("warnings", ())
            self.warnings += [
                f"{cohort.id}: {flaw}"
                for flaw in content_flaws(cohort, content)
                if not any(map(flaw.startswith, on_record))
            ]

    def _result_files(self, content: Content) -> set[bytes]:
        """The digests of the outcomes that were compared with their file."""
        by_source = defaultdict[str, list[Entry]](list)
        for entry in self._outcomes:
            if "source" in entry.body:
                by_source[entry.body["source"]].append(entry)
        holdings, compared, withheld = self._chain.holdings, set[bytes](), 0
        for digest, entries in by_source.items():
            source = holdings.manifest(digest, "source")
            if source["format"] == IN_MEMORY and "file" not in source:
                continue
            files = [source.get("file"), *source.get("companions", {}).values()]
            if any(file is None or holdings.state(file) == REDACTED for file in files):
                # A sealed cohort never stored its files, and its scores do not rest on them.
                withheld += "file" in source or "sealed" not in self._cohort.definition["body"]
                continue
            data, *others = (b"".join(holdings.source.stream(file)) for file in files)
            options = Options(format=source["format"], **source.get("options", {}))
            beside = dict(zip(source.get("companions", {}), others, strict=True))
            frozen = frozen_view(part_of(self._cohort.whole, options.arm), content)
            try:
                self._compare(
                    source, read_results(data, source["name"], frozen, options, beside), entries
                )
            except (InputError, RefusedError) as error:
                self._differs("source-mismatch", entries[0].seq, str(error))
            self.rerun.files += 1
            compared.update(entry.digest for entry in entries)
        self._skip(withheld, "result files that were redacted or left out")
        return compared

    def _compare(self, source: dict[str, Any], results: Results, entries: list[Entry]) -> None:
        cohort, name, first = self._cohort, source["name"], entries[0].seq
        evaluator = evaluator_of(cohort)
        early = results.started is not None and results.started < source.get("started", 2**63)
        if early or not set(results.flags) <= set(source.get("flags", ())):
            self._differs(
                "source-mismatch", first, f"the date or the edits of {name} were left out"
            )
        self._compare_cautions(source, noted(results), first)
        in_file, left_out = (
            defaultdict[_Slot, list[dict[str, Any]]](list),
            source.get("left_out", 0),
        )
        for row in results.rows:
            slot, stated = _slot_in(cohort, row.item, row.arm, row.repeat), said(row, evaluator)
            in_file[slot].append(stated)
            # A row that another file brought first must still be what was recorded.
            if any(self._is_from(stated, entry) for entry in self._in(slot)):
                continue
            if left_out and self._was_final(slot, first):
                left_out -= 1
            else:
                self._differs("source-mismatch", first, f"{name}, {row.place} was never recorded")
        for entry in entries:
            if not any(self._is_from(row, entry) for row in in_file[self._slot(entry)]):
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

    def _was_final(self, slot: _Slot, seq: int) -> bool:
        """Whether the slot could take no more outcomes by that entry."""
        earlier = all(entry.seq < seq for entry in self._in(slot))
        return earlier and not is_open(slot[0], slot[0].slots.tries(slot[1]))

    def _slot(self, entry: Entry) -> _Slot:
        return _slot_in(self._cohort, entry.body["item"], entry.body["arm"], entry.body["repeat"])

    def _in(self, slot: _Slot) -> list[Entry]:
        if (found := self._by_part.get(slot[0])) is None:
            found = self._by_part[slot[0]] = defaultdict(list)
            for entry in (each for each in self._parts[slot[0]] if each.kind == "outcome"):
                found[self._slot(entry)].append(entry)
        return found[slot]

    def _is_from(self, row: dict[str, Any], entry: Entry) -> bool:
        if "score" in row and row["score"] != entry.body.get("score"):
            return False
        given = evaluator_of(self._cohort).as_given(entry.body)
        body = {name: value for name, value in given.items() if name != "detached"}
        return _agrees(row, body, full_candidate(self._chain, entry.body))

    def _examples(self) -> tuple[list[tuple[int, dict[str, Any]]], int]:
        """The script's examples in the clear, and how many were for earlier drafts."""
        cohort, holdings = self._cohort, self._chain.holdings
        opened_now = cohort.opened_examples
        examples, lost = [], 0
        for entry in self._calibrations:
            for example in holdings.manifest(entry.body["examples"], "examples"):
                clear = opened_now.get(example["sealed"]) if "sealed" in example else example
                if clear is None or entry.body["definition"] != cohort.definition["digest"]:
                    lost += 1
                else:
                    examples.append((entry.seq, {**clear, "score": example["score"]}))
        return examples, lost

    def _script(self, content: Content, scored: list[Entry]) -> None:
        cohort = self._cohort
        examples, lost = self._examples()
        self._skip(lost, "calibration examples of earlier drafts")
        if needs := self._permission.lacks(cohort.plan):
            self._skip(len(examples), f"calibration examples, which need {needs}")
            self._skip(len(scored), f"scores, which need {needs}")
            return
        cases = [Case(e["item"], e["candidate"], f"an example of {e['item']}") for _, e in examples]
        stated = [_Stated(seq, example["score"], None) for seq, example in examples]
        for entry in scored:
            body, candidate = entry.body, full_candidate(self._chain, entry.body)
            recorded = cohort.slots.tries(self._slot(entry)[1])[-1]
            if candidate is not None and recorded.kind == ASSERTED:
                cases.append(
                    Case(body["item"], candidate, f"item {body['item']}, arm {body['arm']}")
                )
                stated.append(_Stated(entry.seq, recorded.score, self._slot(entry)[1]))
        self._skip(
            len(examples) + len(scored) - len(cases), "candidates that were redacted or unscored"
        )
        if cases:
            self._score_again(content, cases, stated, len(examples))

    def _score_again(
        self, content: Content, cases: list[Case], stated: list[_Stated], examples: int
    ) -> None:
        """The first `examples` cases are calibration examples."""
        script = self._permission.script(content, self._console)
        self.rerun.sandbox = enforced(network=script.network) if script.is_confined else []

        def progress(batch: range, _: object) -> None:
            self._console.progress("scoring", batch.stop, len(cases))

        try:
            answers = run_script(script, content, cases, progress)
        except InputError as error:
            self._differs("not-reproduced", None, str(error))
            return
        self.rerun.examples, self.rerun.scores = examples, len(cases) - examples
        differences = list(map(self._difference, stated, answers))
        same = [each is None for each in differences]
        self.rerun.differing = same.count(False)
        if not meets_agreement(content.plan, same[:examples], same[examples:]):
            for case, was, difference in zip(cases, stated, differences, strict=True):
                if difference:
                    self._differs("wrong-score", was.seq, f"{case.place} {difference}")

    def _difference(self, was: _Stated, answer: Answer) -> str | None:
        if answer.score != was.score:
            return f"is recorded as {was.score}, and scores {answer.score}"
        for name, value in answer.values.items():
            if was.slot is not None and not self._cohort.slots.has_value(was.slot, name, value):
                return f"is recorded with another {shown(name)} than the script's {shown(value)}"
        return None


def _agrees(row: dict[str, Any], body: dict[str, Any], candidate: dict[str, Any] | None) -> bool:
    """The part of a detached candidate that stayed in the entry must be the row's too."""
    inline = {name: row.get("candidate", {}).get(name) for name in body.get("candidate", {})}
    if content_fingerprint({**row, "candidate": inline}) != content_fingerprint(body):
        return False
    return candidate is None or content_fingerprint(row) == content_fingerprint(
        {**body, "candidate": candidate}
    )


def reproduce(request: Request, permission: Permission) -> Reproduction:
    entries = defaultdict[str, list[Entry]](list)

    def keep(entry: Entry) -> None:
        if entry.kind in ("outcome", "calibration") and request.cohort in (
            None,
            entry.body["cohort"],
        ):
            entries[entry.body["cohort"]].append(entry._replace(raw=b""))

    try:
        with opened(find_place(request.place)) as store:
            audit = audit_of(store, request, keep)
            chosen = [] if audit.findings else chosen_cohorts(audit.chain, request)
            console = request.console or Console()
            parts = {part: list[Entry]() for cohort in chosen for part in parts_of(cohort)}
            for cohort in chosen:
                for entry in entries[cohort.id]:
                    parts[part_of(cohort, entry.body.get("arm"))].append(entry)
            reproducers = [_Reproducer(part, parts, permission, console) for part in parts]
            for reproducer in reproducers:  # all of it, before any runs
                reproducer.list_code()
            for reproducer in reproducers:
                reproducer.run()
            rerun = {
                part.number
                for part, each in zip(parts, reproducers, strict=True)
                if each.got_every_score
            }
            result = Reproduction(**vars(verification_of(audit, request, rerun)))
            for reproducer in reproducers:
                result.reproduced.append(reproducer.rerun)
                result.warnings += reproducer.warnings
                result.fail(reproducer.findings)
    except RefusedError as error:
        return Reproduction(ok=False, integrity=False, findings=list(error.findings))
    left_out = not result.reproduced or any(
        each.not_rerun or each.differing for each in result.reproduced
    )
    result.complete = result.ok and not left_out
    return result
