"""What a cohort asks: its items, arms, evaluator and criterion. The freeze fixes it."""

from dataclasses import dataclass, replace
from typing import Any, Final, cast

from idkmesh_ledger.core.model.bodies import (
    AmendedTerms,
    Analysis,
    CohortBody,
    Inputs,
    NamedFile,
    Range,
    Terms,
)
from idkmesh_ledger.core.model.criterion_terms import CriterionTerms
from idkmesh_ledger.core.model.manifests import Files
from idkmesh_ledger.ledger.verify.pages import stored

TERM_NAMES = tuple(AmendedTerms.__annotations__)
AMENDABLE_FILES: Final = ("protocol", "runner")  # they are not among the files that scripts get
OUTCOMES_FILE = "outcomes.jsonl"  # where an analysis finds its rows


@stored
@dataclass(frozen=True)
class Task:
    """An IDKMesh task. Unlike a row of a table, it has its own plan and arms."""

    arms: list[str]
    plan: str  # its digest
    work_unit: str  # the object that holds it
    document: dict[str, Any]  # the task as cohort.json has it, without its evidence


@stored
@dataclass(frozen=True)
class Definition:
    digest: str
    rules: int  # in force at its entry
    body: CohortBody  # of the `cohort` entry, with the terms of the amendment that governs
    title: str
    criterion: CriterionTerms
    arms: dict[str, str | None]  # each frozen arm, with its model if it names one
    repeats: int
    spare_repeats: int  # further repeats that may be filled, and never count as missing
    retries: int
    metrics: list[str]
    values: dict[str, str]  # each is "number" or "text"
    plans: list[str]  # their digests: one for a table, and one for each IDKMesh task
    tasks: dict[str, Task]  # empty for a table
    unfreezable: str | None  # why it is not ready to be frozen
    # A reveal completes these three.
    item_set: int
    key: str | None  # the digest of its records. None if there is no key, or it is sealed
    files: Files

    @property
    def terms(self) -> AmendedTerms:
        """The part of its body that an amendment may replace."""
        return terms_in(self.body)

    @property
    def inputs(self) -> Inputs:
        """The files that hold the items and the key. An IDKMesh cohort has none."""
        return self.body.get("inputs") or Inputs(items=[], id_field="")

    @property
    def ranges(self) -> dict[str, Range]:
        """By name, the range of each of its values that has one."""
        return self.body.get("ranges", {})

    @property
    def analysis(self) -> Analysis | None:
        """Its analysis script, if it has one."""
        return self.body.get("analysis")

    @property
    def has_seal(self) -> bool:
        """Whether it sealed any file, even if that has been revealed since."""
        return "sealed" in self.body

    @property
    def sealed_paths(self) -> list[str]:
        """The paths of the files that it sealed, even if they have been revealed since."""
        return self.body["sealed"]["paths"] if "sealed" in self.body else []

    @property
    def paths(self) -> set[str]:
        """The paths of all the files that it froze for good, openly or under its seal."""
        return {*self.files, *self.sealed_paths}

    @property
    def has_open_key(self) -> bool:
        """Whether it has a key file that it never sealed."""
        return "key" in self.inputs and self.inputs["key"] not in self.sealed_paths

    def under(self, terms: AmendedTerms) -> "Definition":
        """This definition with an amendment's terms in place of its own."""
        fixed = {name: value for name, value in self.body.items() if name not in TERM_NAMES}
        return replace(
            self,
            body=cast(CohortBody, {**fixed, **terms}),
            title=terms["title"],
            criterion=terms["criterion"],
            key=terms.get("key", self.key),
        )


def terms_in(body: Terms) -> AmendedTerms:
    """The terms that a `cohort` or an `amendment` entry states."""
    return cast(AmendedTerms, {name: value for name, value in body.items() if name in TERM_NAMES})


def differ_only_in_protocol(old: AmendedTerms, new: AmendedTerms) -> bool:
    """Whether the protocol differs, and nothing else but perhaps the cohort file's own text."""
    ignored = {"protocol": None, "source": None}
    return old.get("protocol") != new.get("protocol") and {**old, **ignored} == {**new, **ignored}


def amendable_files(terms: Terms) -> dict[str, NamedFile]:
    """The protocol and the runner, under those names, where the terms have them."""
    return {name: terms[name] for name in AMENDABLE_FILES if name in terms}


def amendable_digests(terms: Terms) -> Files:
    """The same files, as the digest of each by its path."""
    return {file["path"]: file["object"] for file in amendable_files(terms).values()}
