"""A cohort's frozen script: its code, its terms, and its answers."""

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeVar

from idkmesh_ledger.advice.variables import values_of
from idkmesh_ledger.core.evaluators.command import BASELINE
from idkmesh_ledger.core.evaluators.registry import evaluator_named
from idkmesh_ledger.core.evaluators.sameness import needed_part
from idkmesh_ledger.core.model.bodies import Candidate, Plan
from idkmesh_ledger.core.model.manifests import Example
from idkmesh_ledger.messages import count, some
from idkmesh_ledger.readers.content import Content
from idkmesh_ledger.scripts.answers import Failure, Reply
from idkmesh_ledger.scripts.denials import Denials, denied_to
from idkmesh_ledger.scripts.scoring import Keep, Request, line_of, score_all
from idkmesh_ledger.scripts.script import Script, ScriptError
from idkmesh_ledger.scripts.workspace import Files
from idkmesh_ledger.store.errors import InputError

T = TypeVar("T")

_OFFLINE_BATCH = 1000


class Case(NamedTuple):
    """A candidate for an item, which the script is to score."""

    item: str
    candidate: Candidate
    place: str  # for a message
    attempt: tuple[str, int] | None = None  # arm and repeat: equal candidates each get a call
    baseline: Candidate | None = None  # what it is judged against, if the plan has `against`
    is_example: bool = False  # of a calibration, which comes before any draw


def example_case(plan: Plan, example: Example) -> Case:
    """A calibration example. Under `against`, its field `baseline` is what it is judged against."""
    item, candidate = example["item"], dict(example["candidate"])
    place = f"an example of {item}"
    if "against" not in plan:
        return Case(item, candidate, place, is_example=True)
    baseline = candidate.pop(BASELINE, None)
    if baseline is None:
        raise InputError(
            f"{place} has no `{BASELINE}`, which a plan with `against` judges it against. Give the "
            "table that column. If the example comes from an earlier cohort, retract it"
        )
    return Case(item, candidate, place, None, _as_candidate(baseline), is_example=True)


def _as_candidate(value: object) -> Candidate:
    return value if isinstance(value, dict) else {"answer": value}


def variables_named(names: Sequence[str], named_by: str) -> dict[str, str]:
    """The values of these environment variables. Refuses an unset one, or a signing key."""
    if ours := [name for name in names if name.upper().startswith("IDKMESH_KEY")]:
        raise InputError(f"{named_by} names {ours[0]}, and no script is given a signing key")
    if unset := [name for name in names if name not in os.environ]:
        raise InputError(f"{named_by} names {', '.join(unset)}; set that in your environment")
    return values_of(names)


def script_of(content: Content, variables: Mapping[str, str], is_confined: bool) -> Script:
    """The script that a cohort's plan describes. It gets only the `variables` that it names."""
    plan = content.plan
    evaluator = evaluator_named(plan["evaluator"])
    is_guarded = evaluator.is_guarded
    network = plan.get("network", False)
    # A call over the network may cost money, and a failure loses only the batch that it is in.
    batch = int(plan.get("batch", 1 if network else _OFFLINE_BATCH))
    return Script(
        plan["command"],
        plan["timeout"],
        wheels=plan.get("wheels"),
        may_decline=evaluator.may_decline,
        batch=batch if is_guarded else None,
        is_confined=is_confined,
        network=network,
        variables={name: variables[name] for name in plan.get("env", ())},
        values=content.values if is_guarded else None,
        ranges=content.ranges,
    )


def files_of(content: Content) -> Files:
    """A cohort's frozen files, for one run."""
    return {path: content.stream(digest) for path, digest in content.files.items()}


def _requests(content: Content, cases: Sequence[Case]) -> list[Request]:
    rows = {item.id: item.row or {} for item in content.items}
    id_field = content.inputs["id_field"]
    drawn = {"randomness": content.randomness} if content.randomness else {}

    def given(candidate: Candidate) -> Candidate:
        fields = content.script_fields
        return candidate if fields is None else needed_part(candidate, fields)

    return [
        {"item": {**rows[case.item], id_field: case.item}, "candidate": given(case.candidate)}
        | ({} if case.baseline is None else {BASELINE: given(case.baseline)})
        | ({} if case.is_example else drawn)
        for case in cases
    ]


def run_script(
    script: Script, content: Content, cases: Sequence[Case], keep: Keep | None = None
) -> list[Reply]:
    """The script's reply to each case. `keep` is given each batch of replies as it ends."""
    if not cases:
        return []
    try:
        return score_all(script, files_of(content), _requests(content, cases), keep)
    except ScriptError as error:
        where = "" if error.index is None else f"{cases[error.index].place}: "
        raise type(error)(f"{where}{error}", error.index) from None


def failures_in(cases: Sequence[Case], replies: Sequence[Reply]) -> str:
    """The cases that the script declined, with its reasons. Empty if there are none."""
    failed = [
        f"{case.place}: {reply.why}"
        for case, reply in zip(cases, replies, strict=True)
        if isinstance(reply, Failure)
    ]
    what = count(len(failed), "candidate")
    return f"the script could not score {what} ({some(failed, 3)})" if failed else ""


def sample_of(cases: Sequence[T]) -> list[T]:
    """The first, middle and last case: as many as are worth running again."""
    return [cases[at] for at in sorted({0, len(cases) // 2, len(cases) - 1})] if cases else []


def denied_on(script: Script, content: Content, cases: Sequence[Case]) -> Denials:
    """What the sandbox denies the script while it scores these cases, one at a time."""
    try:
        lines = [line_of(request, at) for at, request in enumerate(_requests(content, cases))]
    except ScriptError:  # the script never got it
        return Denials()
    return denied_to(script, files_of(content), lines)


def suspects(error: ScriptError, cases: Sequence[Case]) -> list[Case]:
    """The cases on which the script may have failed."""
    return sample_of(cases) if error.index is None else [cases[error.index]]
