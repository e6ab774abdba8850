"""Refuses plans that no harness's file could match, before a freeze makes them permanent."""

from idkmesh_ledger.core.model.bodies import Plan
from idkmesh_ledger.messages import shown
from idkmesh_ledger.store.errors import InputError

_ONLY_OF_A_WHOLE_RUN = ("perplexity", "word_perplexity", "byte_perplexity", "bits_per_byte")


def require_matchable(plan: Plan) -> None:
    """Refuses a plan whose scorer, metric or filter no harness could write."""
    for setting in ("scorer", "metric", "filter"):
        if setting not in plan:
            continue
        if fault := _fault(setting, plan[setting], is_for_inspect="scorer" in plan):
            raise InputError(
                f"[plan] {setting} = {shown(plan[setting])} can match no result file: {fault}"
            )


def _fault(setting: str, value: str, is_for_inspect: bool) -> str | None:
    names = [name.strip() for name in value.split(",")]
    if not all(names):
        return "a name is empty. Write it as the harness does"
    if setting == "scorer" and ("(" in value or value != value.strip()):
        return "Inspect logs a scorer's bare name. Leave out brackets, arguments and spaces"
    if is_for_inspect and setting != "filter" and names[1:]:
        return f"one {setting} of an Inspect log gives the score. Name that one"
    if setting == "metric" and not is_for_inspect:
        for name in names:
            if name in _ONLY_OF_A_WHOLE_RUN or name.endswith("_stderr"):
                return (
                    f"{name} is no score from 0 to 1 for each item. Name one that is, such as acc"
                )
    return None
