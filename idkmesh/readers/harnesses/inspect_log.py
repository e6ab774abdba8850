"""Inspect's logs: a .eval archive, or the same as one JSON file."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from idkmesh_ledger.core.model.outcome import Outcome
from idkmesh_ledger.messages import shown
from idkmesh_ledger.readers.archive import Archive, is_zip
from idkmesh_ledger.readers.harnesses.common import (
    Part,
    choose,
    choose_arm,
    earliest,
    finite,
    label,
    latest_moment,
    make_row,
    repeat_of,
    unit_score,
)
from idkmesh_ledger.readers.harnesses.inspect_items import (
    Question,
    asks_the_same,
    text_asked,
    tie_questions,
)
from idkmesh_ledger.readers.harnesses.inspect_settings import compare_settings
from idkmesh_ledger.readers.harnesses.other_items import other_items
from idkmesh_ledger.readers.harnesses.scorers import graded
from idkmesh_ledger.readers.rows import MismatchError, Results, Source, is_reported
from idkmesh_ledger.readers.tables.names import listed
from idkmesh_ledger.readers.tables.numbers import Number
from idkmesh_ledger.readers.tables.values import Json
from idkmesh_ledger.store.errors import InputError


class _Sample(NamedTuple):
    """The little that is kept of a sample, whose transcript can be large."""

    question: Question
    epoch: int
    completion: str
    scores: dict[str, Part]
    error: str | None
    offered: dict[str, Number | None]
    started: int | None
    flags: set[str]


def read(source: Source) -> Results:
    """The outcomes in an Inspect log: one for each sample and epoch."""
    warnings: list[str] = []
    header, parts = _open(source, warnings)
    if (status := header.need("status", str)) != "success":
        raise _unfinished(source.name, f"its status is {shown(status)}")
    spec, stats = header.part("eval"), header.part("stats")
    arm = choose_arm(source, [spec.need("model", str)], warnings)
    ended = latest_moment(stats.get("completed_at", str))
    samples = [_sample(source.name, part, ended) for part in parts]
    if not samples:
        raise InputError(f"{source.name} holds no samples. Run without --no-log-samples.")
    questions = _questions(source.name, samples)
    ids = tie_questions(source, spec.get("task", str), list(questions.values()), warnings)
    rows = _rows(source, spec, samples, dict(zip(questions, ids, strict=True)), arm)
    flags = set().union(*(sample.flags for sample in samples))
    if header.get("invalidated", bool):
        flags.add("edited")
    reducers = spec.part("config").get("epochs_reducer", list)
    if reducers and "mean" not in reducers:
        warnings.append(
            f"{source.name} reduces epochs by {listed(reducers)}. The ledger takes their mean, "
            "so its accuracy will differ from Inspect's. A criterion has pass_at() and pass_all()."
        )
    dates = map(latest_moment, (spec.get("created", str), stats.get("started_at", str)))
    started = earliest([*dates, *(sample.started for sample in samples)])
    asked = zip(ids, map(text_asked, questions.values()), strict=True)
    settings, differing = compare_settings(source, header)
    cautions = *other_items(source, asked), *differing
    return Results(
        "inspect",
        rows,
        started=started,
        flags=tuple(sorted(flags)),
        warnings=tuple(warnings),
        cautions=cautions,
        settings={arm: settings},
    )


def _questions(name: str, samples: list[_Sample]) -> dict[str | int, Question]:
    """What each sample was asked, by its id. Refuses one whose epochs differ in that."""
    questions: dict[str | int, Question] = {}
    for sample in samples:
        first = questions.setdefault(sample.question.id, sample.question)
        if first is not sample.question and not asks_the_same(first, sample.question):
            raise MismatchError(
                f"{name}, {first.place}: its input or target differs between epochs, so not every "
                "epoch is of the frozen item. Run the task again on the frozen items."
            )
    return questions


def _unfinished(name: str, sign: str) -> InputError:
    return InputError(
        f"{name} is the log of an aborted or unfinished run: {sign}. "
        "Finish it with `inspect eval-retry`, and record the log that this writes."
    )


def _open(source: Source, warnings: list[str]) -> tuple[Part, Iterable[Part]]:
    """The log's header, and its samples, which are parsed as they are asked for."""
    if not is_zip(source.data):
        log = Part.parse(source.data, source.name)
        return log, log.parts("samples")
    archive = Archive(source.data, source.name)
    # Inspect writes a member again rather than replacing it, and reads the last copy.
    members = {member.filename: member for member in archive.members}
    if "header.json" not in members:
        if "_journal/start.json" in members:
            raise _unfinished(source.name, "it has no header.json")
        raise InputError(
            f"{source.name} is a zip archive or a workbook, but not an Inspect log. "
            "Unpack it, or save the sheet as CSV UTF-8."
        )
    written = [member.filename for member in archive.members]
    written = [name for name in written if name.startswith("samples/")]
    names = [name for name in dict.fromkeys(written) if name.endswith(".json")]
    if len(set(written)) < len(written):
        warnings.append(f"{source.name} holds some samples twice. The later copies were taken.")

    def parts(names: list[str]) -> Iterator[Part]:
        for name in names:
            yield Part.parse(archive.read(members[name]), f"{source.name}, member {shown(name)}")

    return next(parts(["header.json"])), parts(names)


def _sample(name: str, part: Part, log_ended: int | None) -> _Sample:
    own_id = part.need("id", int) if type(part.fields.get("id")) is int else part.need("id", str)
    epoch = part.need("epoch", int)
    place = f"sample {label(own_id)}"
    part = Part(part.fields, f"{name}, {place}, epoch {epoch}")
    if not 1 <= epoch < 2**31:
        raise InputError(f"{part.where}: epochs count from 1. Give the log as Inspect wrote it.")
    scored = part.part("scores")
    scores = {scorer: scored.part(scorer) for scorer in scored.fields}
    failed = part.fields.get("error") is not None
    question = Question(place, own_id, *map(part.fields.get, ("input", "target", "choices")))
    return _Sample(
        question,
        epoch,
        _completion(part.part("output")),
        scores,
        part.part("error").get("message", str) if failed else None,
        _offered(part),
        latest_moment(part.get("started_at", str)),
        _flags(part, scores.values(), latest_moment(part.get("completed_at", str)) or log_ended),
    )


def _completion(output: Part) -> str:
    choices = output.parts("choices")
    if output.get("completion", str) or not choices:
        return output.get("completion", str)
    message = choices[0].part("message")  # older logs have the text only here
    if isinstance(message.fields.get("content"), list):
        return "\n".join(filter(None, (part.get("text", str) for part in message.parts("content"))))
    return message.get("content", str)


def _offered(sample: Part) -> dict[str, Number | None]:
    """The sample's costs, by the names of the metrics that they can serve as."""
    by_model = sample.part("model_usage")
    usages = [by_model.part(model) for model in by_model.fields]

    def total(key: str) -> Number | None:
        numbers = [number for usage in usages if (number := usage.number(key)) is not None]
        return finite(sum(numbers)) if len(numbers) == len(usages) else None

    return {
        "tokens": total("total_tokens"),
        "input_tokens": total("input_tokens"),
        "output_tokens": total("output_tokens"),
        "seconds": sample.number("total_time"),
        "cost": total("total_cost"),
    }


def _flags(sample: Part, scores: Iterable[Part], ended: int | None) -> set[str]:
    """The flags "edited" for a changed score, and "rescored" for one given after `ended`."""
    flags = {"edited" for score in scores if score.get("history", list)}
    for event in sample.parts("events"):
        kind = event.get("event", str)
        if kind == "score_edit":
            flags.add("edited")
        elif kind == "score" and ended:
            # A time on the very second is written without its fraction, so allow for that.
            scored = latest_moment(event.get("timestamp", str)) or 0
            if scored > ended and (scored % 10**6 != 999_999 or scored - 10**6 >= ended):
                flags.add("rescored")
    return flags


def _rows(
    source: Source, spec: Part, samples: list[_Sample], items: dict[str | int, str], arm: str
) -> list[Outcome]:
    scorer = _scorer(source, spec, samples)
    epochs = max(sample.epoch for sample in samples)
    errors_are_scored = spec.part("config").get("score_on_error", bool)
    rows = []
    for sample in samples:
        place = f"{sample.question.place}, epoch {sample.epoch}"
        answer, error, value = sample.completion, sample.error, None
        score = sample.scores.get(scorer or "")
        if score is not None:
            answer = score.get("answer", str) or answer
        if is_reported(source.frozen):
            if score is not None and (error is None or errors_are_scored):
                value = _value(source, score.fields.get("value"), f"{source.name}, {place}")
            error = None if value is not None else error or "not scored"
        slot = items[sample.question.id], arm, repeat_of(source, sample.epoch, epochs)
        rows.append(
            make_row(
                source,
                place,
                slot,
                answer=answer,
                score=value,
                error=error,
                offered=sample.offered,
                scorers={name: given.fields.get("value") for name, given in sample.scores.items()},
            )
        )
    return rows


def _scorer(source: Source, spec: Part, samples: list[_Sample]) -> str | None:
    """The scorer to read; None if the ledger scores the model's own output."""
    chosen = source.frozen.plan.get("scorer")
    if chosen is None and not is_reported(source.frozen):
        return None
    scorers = list(dict.fromkeys(scorer for sample in samples for scorer in sample.scores))
    scorers = scorers or [entry.get("name", str) for entry in spec.parts("scorers")]
    if not scorers:
        raise MismatchError(f"{source.name} was never scored. Run the task with its scorer.")
    return choose(source.name, "scorer", chosen, scorers)


def _value(source: Source, value: Json, where: str) -> float | None:
    """The score; None for NaN, Inspect's mark for a sample that its scorer could not judge."""
    if isinstance(value, dict):
        value = value[choose(where, "metric", source.frozen.plan.get("metric"), value)]
    value = graded(value)
    return None if value is None or value != value else unit_score(value, where)
