"""[criterion.later_arms] as criteria of their own, in which `new` is the arm in question."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, Final, NamedTuple

from idkmesh_ledger.core.criteria.criterion import (
    VERSION,
    Criterion,
    compile_criterion,
    compile_text,
    compiler_for,
)
from idkmesh_ledger.core.criteria.program import COHORT, Program, Step
from idkmesh_ledger.core.criteria.results import NUMBER, Shape
from idkmesh_ledger.core.criteria.syntax import STATISTICS, ExpressionError, Name, parse, walk
from idkmesh_ledger.store.errors import InputError

NEW: Final = "new"
OTHER: Final = ""  # the arm that `new` is compared with; no real arm has this name
_BY_SCORE = "mean(new.score)"
_OF_AN_ARM = ("outcome", "pass_at", "pass_all")


class Ranking(NamedTuple):
    program: Program
    text: str
    lower_is_better: bool
    score: int  # its step
    resample: int | None  # None where it cannot be resampled


def with_new(shape: Shape) -> Shape:
    return shape._replace(arms=(NEW, *(arm for arm in shape.arms if arm != NEW)))


def _with_lets(frozen: Mapping[str, Any], texts: Iterable[str], own: Iterable[str]) -> Any:
    """The settings, no rule, and only the lets that are needed: each arm pays for every one."""
    lets = {**frozen["let"], **frozen.get("later_arms", {}).get("let", {})}
    kept = {name: lets[name] for name in own}
    waiting = [*texts, *kept.values()]
    while waiting:
        with suppress(ExpressionError):  # compiling will say what is wrong
            for node in walk(parse(waiting.pop())):
                if isinstance(node, Name) and node.name in lets and node.name not in kept:
                    waiting.append(kept.setdefault(node.name, lets[node.name]))
    settings = {name: frozen[name] for name in ("errors", "voids", "resample") if name in frozen}
    blank = {"version": VERSION, "rules": [], "otherwise": None}
    return {**settings, **blank, "let": dict(sorted(kept.items()))}


def for_later_arms(frozen: Mapping[str, Any]) -> dict[str, Any]:
    """The frozen form of the criterion that gives a later arm its verdict."""
    later = frozen.get("later_arms", {})
    rules = later.get("rules", [])
    base = _with_lets(frozen, (rule["when"] for rule in rules), later.get("let", ()))
    return {**base, "rules": rules, "otherwise": later.get("otherwise")}


def later_criterion(frozen: Mapping[str, Any], shape: Shape) -> Criterion:
    try:
        return compile_criterion(for_later_arms(frozen), with_new(shape))
    except InputError as error:
        raise InputError(str(error).replace("criterion", "criterion.later_arms", 1)) from None


def ranking_of(frozen: Mapping[str, Any], shape: Shape) -> Ranking | None:
    """None for a cohort that has no scores, and froze no rank_by."""
    later = frozen.get("later_arms", {})
    if (text := later.get("rank_by", _BY_SCORE if shape.has_scores else None)) is None:
        return None
    compiler = compiler_for(_with_lets(frozen, [text], ()), with_new(shape))
    program, score, resample = compiler.program, compile_text(compiler, text, "rank_by"), None
    if NEW not in arms_read(program, [score]):
        raise InputError(f"criterion, rank_by: it must read the arm `new`, as {_BY_SCORE} does.")
    with suppress(InputError):
        (resample,) = program.steps[compile_text(compiler, f"low({text})", "rank_by")].inputs
    return Ranking(program, text, later.get("lower_is_better", False), score, resample)


def arms_read(program: Program, roots: Iterable[int]) -> list[str]:
    found = set[str]()
    for step in (program.steps[at] for at in program.needed(roots)):
        if step.operation == "statistic":
            kinds = zip(STATISTICS[step.detail[0]], step.detail[2:], strict=True)
            found.update(argument for kind, argument in kinds if kind == "arm")
        elif step.operation in _OF_AN_ARM:
            found.add(step.detail[0])
    return sorted(found)


def lead_over_other(program: Program, resample: int) -> int:
    """The step that resamples what `resample` does for `new`, less the same for OTHER."""
    (own,), mirrored = program.steps[resample].inputs, dict[int, int]()
    for number in program.needed([own]):
        step = program.steps[number]
        if step.operation in _OF_AN_ARM and step.detail[0] == NEW:
            step = step._replace(detail=(OTHER, *step.detail[1:]))
        mirrored[number] = program.add(
            step._replace(inputs=tuple(mirrored[i] for i in step.inputs))
        )
    lead = program.add(Step("-", (own, mirrored[own]), (), NUMBER, COHORT))
    return program.add(Step("resample", (lead,), (), NUMBER, COHORT))
