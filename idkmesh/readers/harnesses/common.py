"""What the importers of harness files share: typed access, dates, arms, scores and rows."""

import math
import re
import shlex
from collections.abc import Collection, Iterable, Mapping
from datetime import UTC, datetime, timedelta, timezone
from types import MappingProxyType
from typing import TypeVar

from idkmesh_ledger.core.json_text import parse_json_text
from idkmesh_ledger.core.model.bodies import Candidate, Metrics, Values
from idkmesh_ledger.core.model.outcome import Outcome
from idkmesh_ledger.messages import shown
from idkmesh_ledger.readers.harnesses.scorers import values_from, with_parts
from idkmesh_ledger.readers.rows import MismatchError, Source, answer_field, is_reported
from idkmesh_ledger.readers.tables.names import clipped, listed
from idkmesh_ledger.readers.tables.numbers import Number, simplest
from idkmesh_ledger.readers.tables.values import Fields, Json
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.store.text import decode

T = TypeVar("T")

_LAST_ZONE = timezone(timedelta(hours=-12))
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:[.,](\d+))?(?:Z|[+-][\d:]+)?")
_SURROGATE = re.compile("[\ud800-\udfff]")
_KINDS = {dict: "an object", list: "a list", str: "text", int: "a whole number", bool: "a boolean"}


class Part:
    """An object in a harness's file. A field of the wrong type is an error that names its place."""

    def __init__(self, value: Json, where: str) -> None:
        if not isinstance(value, dict):
            raise _unusual(where, "this is not an object")
        self.fields: Fields = value
        self.where = where

    @classmethod
    def parse(cls, data: bytes, where: str) -> "Part":
        """The object that a JSON file holds."""
        return cls(parse_json_text(decode(data, where), where, lax=True), where)

    def get(self, key: str, kind: type[T]) -> T:
        """The field, or an empty value of its kind where it is absent or null."""
        return kind() if self.fields.get(key) is None else self.need(key, kind)

    def need(self, key: str, kind: type[T]) -> T:
        """The field, which must be there and of this type."""
        value = self.fields.get(key)
        if not isinstance(value, kind) or type(value) is not kind:
            fault = "is missing" if value is None else f"is not {_KINDS[kind]}"
            raise _unusual(self.where, f"{shown(key)} {fault}")
        return value

    def part(self, key: str) -> "Part":
        """The object in a field; an empty one if the field is absent."""
        return Part(self.get(key, dict), self.where)

    def parts(self, key: str) -> list["Part"]:
        """The objects in a field that holds a list of them."""
        return [Part(member, f"{self.where}, in {shown(key)}") for member in self.get(key, list)]

    def number(self, key: str) -> Number | None:
        """The field, if it is a finite number."""
        return finite(self.fields.get(key))


def _unusual(where: str, fault: str) -> InputError:
    return InputError(
        f"{where}: {fault}. Give the file as the harness wrote it, or choose a --format."
    )


def label(name: str | int) -> str:
    """A name from the file, fit to stand in a row's place."""
    return clipped(str(name)) if str(name).isprintable() else shown(name)


def finite(value: Json) -> Number | None:
    """The value, if it is a finite number."""
    if type(value) in (int, float) and abs(value) < 1e300 and math.isfinite(value):
        return simplest(float(value))
    return None


def latest_moment(text: str | None) -> int | None:
    """The last microsecond since 1970 that an ISO 8601 time can stand for.

    That is the end of its last digit and, if it has no zone, in the zone that gets there last.
    """
    if not (match := _TIME.fullmatch(text or "")):
        return None
    try:
        time = datetime.fromisoformat(match[0])
    except ValueError:
        return None
    time = time if time.tzinfo else time.replace(tzinfo=_LAST_ZONE)
    unit: int = 10 ** max(6 - len(match[1] or ""), 0)
    return (time - _EPOCH) // timedelta(microseconds=1) + unit - 1


def earliest(moments: Iterable[int | None]) -> int | None:
    """The earliest of the moments that are plausible, in microseconds since 1970."""
    # Programs with no clock to read write the year 1970 or 1.
    return min((moment for moment in moments if moment and moment > 10**14), default=None)


def choose_arm(source: Source, models: Collection[str], warnings: list[str]) -> str:
    """The arm that a run belongs to. `models` has each name that the file gives its model."""
    arms, arm = source.frozen.arms, source.options.arm
    if arm is None:
        fitting = [name for name, model in arms.items() if model in models]
        fitting = fitting or [name for name, model in arms.items() if model is None or not models]
        refuse_later_model(source, models, fitting)
        if len(fitting) > 1:
            raise InputError(f"{source.name} could be of arm {listed(fitting)}. Choose with --arm.")
        if not fitting:
            raise _other_model(source, models, "the cohort", arms.values())
        arm = fitting[0]
    if arm not in arms:
        raise MismatchError(f"the cohort has no arm {shown(arm)}. Its arms are {listed(arms)}.")
    check_model(source, arm, models, warnings)
    return arm


def check_model(source: Source, arm: str, models: Collection[str], warnings: list[str]) -> None:
    """Refuses a run of another model than the arm froze. Warns if the file names none."""
    frozen = source.frozen.arms[arm]
    if frozen and not models:
        warnings.append(f"{source.name} names no model, so {shown(frozen)} could not be checked.")
    elif frozen and frozen not in models:
        raise _other_model(source, models, f"arm {shown(arm)}", [frozen])


def refuse_later_model(source: Source, models: Collection[str], fitting: Collection[str]) -> None:
    """Refuses a run of a later arm's model, which without --arm would land in a `fitting` arm."""
    if later := [arm for arm in _arms_of(source, models) if arm not in source.frozen.arms]:
        otherwise = f" If it is a run of arm {listed(fitting)}, name that." if fitting else ""
        raise InputError(
            f"{source.name} is a run of the model {listed(models)}, as is the later arm "
            f"{listed(later)}. {_pass_arm(later)}{otherwise}"
        )


def _arms_of(source: Source, models: Collection[str]) -> list[str]:
    """The arms, later ones included, that have one of these models."""
    every = source.frozen.every_arm
    return [arm for arm, model in every().items() if model in models] if every and models else []


def _pass_arm(arms: list[str]) -> str:
    return f"Pass --arm {shlex.quote(arms[0])}." if len(arms) == 1 else "Choose with --arm."


def _other_model(
    source: Source, models: Collection[str], owner: str, frozen: Iterable[str | None]
) -> InputError:
    """The error for a run of a model that `owner` did not freeze."""
    if arms := _arms_of(source, models):
        remedy = f"That is the model of arm {listed(arms)}. {_pass_arm(arms)}"
    elif source.frozen.every_arm:
        remedy = (
            "Run the frozen model, or add this one with `append arm COHORT NAME --model MODEL` "
            "and pass --arm NAME."
        )
    else:
        remedy = "Run the frozen model, or freeze a new cohort for this one."
    return MismatchError(
        f"{source.name} is a run of the model {listed(models)}, but {owner} froze "
        f"{listed(frozen)}. {remedy}"
    )


def choose(name: str, what: str, chosen: Json, choices: Collection[str]) -> str:
    """The scorer, metric or filter that the plan froze, or else the only one in the file."""
    if chosen is None and len(choices) == 1:
        return next(iter(choices))
    if chosen is None:
        raise InputError(
            f"{name} has {'more than one' if choices else 'no'} {what} ({listed(choices)}), and "
            f'the frozen plan chose none. Freeze a cohort with {what} = "..." under [plan].'
        )
    if not isinstance(chosen, str) or chosen not in choices:
        raise MismatchError(
            f"{name} has the {what} {listed(choices)}, but the plan froze {shown(chosen)}. "
            f"Run again with the frozen {what}."
        )
    return chosen


def unit_score(value: Json, where: str) -> float:
    """The value as a score. Raises InputError unless it is from 0 to 1."""
    number = int(value) if isinstance(value, bool) else finite(value)
    if number is None or not 0 <= number <= 1:
        raise InputError(
            f"{where}: the score is {shown(value)}, but scores run from 0 to 1. "
            "Freeze a scorer or metric that gives such a number for each item."
        )
    return float(number)


def require_reported(source: Source, harness: str) -> None:
    """Refuses a file that has only scores, unless the cohort takes reported ones."""
    if not is_reported(source.frozen):
        raise MismatchError(
            f"{source.name} is {harness}, which has results but no candidates to score. "
            'It needs a cohort frozen with evaluator = "reported@1".'
        )


def make_row(
    source: Source,
    place: str,
    slot: tuple[str, str, int],
    *,
    answer: str | None = None,
    score: float | None = None,
    error: str | None = None,
    offered: Mapping[str, Number | None],
    scorers: Mapping[str, Json] = MappingProxyType({}),
) -> Outcome:
    """The outcome of the item, arm and repeat in `slot`.

    Its metrics are taken from the costs that the harness `offered`, and its values from those, the
    answer and the `scorers`.
    """
    item, arm, repeat = slot
    where = f"{source.name}, {place}"
    if source.options.item not in (None, item):
        raise InputError(f"{where} is a result of {shown(item)}. Leave --item out.")
    costs = {name: number for name, number in offered.items() if number is not None}
    metrics = _frozen_metrics(source, where, costs, are_required=error is None)
    answer = _whole_characters(answer or "").strip()

    values: Values | None = {}
    if source.frozen.values and error is None:
        values = values_from(source, where, {**costs, "answer": answer, **with_parts(scorers)})
        error = "not scored" if values is None else None
    if error is not None:
        first_line = _whole_characters(error).strip().partition("\n")[0]
        error = clipped(first_line) or "error"
        return Outcome(item, arm, repeat, error=error, metrics=metrics, place=place)

    candidate: Candidate = {}
    if answer:
        # An evaluator needs the whole answer. Beside a reported score it is only a note.
        field = answer_field(source.frozen) or "answer"
        candidate[field] = clipped(answer) if is_reported(source.frozen) else answer
    return Outcome(
        item,
        arm,
        repeat,
        candidate=candidate,
        score=score,
        metrics=metrics,
        values=values or {},
        place=place,
    )


def _frozen_metrics(
    source: Source, where: str, costs: Mapping[str, Number], are_required: bool
) -> Metrics:
    metrics = {}
    for metric in source.frozen.metrics:
        name_in_file = source.options.columns.get(metric, metric)
        if name_in_file in costs:
            metrics[metric] = costs[name_in_file]
        elif are_required:
            raise InputError(
                f"{where}: the cohort froze the metric {shown(metric)}, and the result has "
                f"{listed(costs)}. Name the one to use with --map {metric}=NAME."
            )
    return metrics


def _whole_characters(text: str) -> str:
    """Replaces lone surrogates, since a model's output can stop between the halves of a pair."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def repeat_of(source: Source, own: int, most: int) -> int:
    """A row's repeat: that of --repeat, else its `own`. `most` is the highest in the file."""
    if source.options.repeat is None:
        return own
    if most > 1:
        raise InputError(f"{source.name} numbers its own {most} repeats. Leave --repeat out.")
    return source.options.repeat
