"""lm-evaluation-harness: the samples_<task>_<time>.jsonl that --log_samples writes."""

import hashlib
import json
import math
import re
from collections.abc import Collection
from typing import cast

from idkmesh_ledger.core.model.outcome import Outcome
from idkmesh_ledger.readers.harnesses.common import (
    Part,
    choose,
    choose_arm,
    earliest,
    latest_moment,
    make_row,
    unit_score,
)
from idkmesh_ledger.readers.harnesses.companions import LM_EVAL_SAMPLES, companion_names
from idkmesh_ledger.readers.harnesses.copies import texts_in
from idkmesh_ledger.readers.harnesses.lm_eval_settings import compare_settings
from idkmesh_ledger.readers.harnesses.matching import Case, Catalogue, split_id, tie_by_fields
from idkmesh_ledger.readers.harnesses.other_items import other_items
from idkmesh_ledger.readers.rows import MismatchError, Results, Source, is_reported
from idkmesh_ledger.readers.tables.json_lines import json_lines
from idkmesh_ledger.readers.tables.json_shapes import first_value
from idkmesh_ledger.readers.tables.names import id_text
from idkmesh_ledger.readers.tables.values import Fields
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.store.text import decode

_NOT_METRICS = {"doc_id", "doc", "target", "arguments", "resps", "filtered_resps", "filter"}
_LAST_DATE = 2**36  # seconds; far beyond any real one
# Where a document had an image: a hash, put there after the document was hashed, or a description.
_HASH, _DESCRIBED = re.compile("[0-9a-f]{64}"), re.compile(r"<PIL\..*>")


def read(source: Source) -> Results:
    """The outcomes in lm-eval's samples, under the frozen filter and metric."""
    warnings: list[str] = []
    named = LM_EVAL_SAMPLES.fullmatch(source.name)
    task = named["task"] if named else ""
    samples = _samples(source)
    summary = _summary(source)
    arm = choose_arm(source, _models(summary), warnings)
    # There is a row for each item and filter; pooling them would be right for no filter.
    filters = dict.fromkeys(map(_filter, samples.values()))
    filter_name = _choose(source, "filter", filters)
    samples = {place: sample for place, sample in samples.items() if _filter(sample) == filter_name}
    metric = None
    if is_reported(source.frozen):
        metrics = dict.fromkeys(name for sample in samples.values() for name in _metrics(sample))
        metric = _choose(source, "metric", metrics)
    catalogue = Catalogue(source, task, warnings)
    cases = [_case(source, catalogue, place, sample) for place, sample in samples.items()]
    ids = tie_by_fields(source, catalogue, cases, warnings)
    rows = [
        make_row(
            source,
            place,
            (item, arm, source.options.repeat or 1),
            answer=_answer(sample, metric),
            score=None if metric is None else unit_score(sample.fields.get(metric), sample.where),
            offered={},
            scorers=_scorers(sample) if source.frozen.values else {},
        )
        for item, (place, sample) in zip(ids, samples.items(), strict=True)
    ]
    edited = metric and _contradicts(summary, task, metric, filter_name, rows)
    started = _started(summary, named["time"] if named else "")
    asked = zip(ids, map(_text_asked, cases, samples.values()), strict=True)
    settings, differing = compare_settings(source, summary, task)
    cautions = *other_items(source, asked), *differing
    return Results(
        "lm-eval",
        rows,
        started=started,
        flags=("edited",) if edited else (),
        warnings=tuple(warnings),
        cautions=cautions,
        settings={arm: settings},
    )


def _samples(source: Source) -> dict[str, Part]:
    """Each line's sample, by its place."""
    text = decode(source.data, source.name)
    first, _ = first_value(text)
    if isinstance(first, dict) and "results" in first and "doc" not in first:
        raise InputError(
            f"{source.name} has lm-eval's totals, but no result for each item. Run with "
            "--log_samples, and give the samples_*.jsonl files; this one is then read with them."
        )
    samples = {
        f"line {line}": Part(row, f"{source.name}, line {line}")
        for line, row in json_lines(text, source.name, lax=True)
    }
    if not samples:
        raise InputError(f"{source.name} holds no rows, so there is nothing to record.")
    return samples


def _summary(source: Source) -> Part:
    """The results file that lm-eval wrote beside the samples; empty if it is not there."""
    for name in companion_names(source.name, source.companions):
        if name in source.companions:
            return Part.parse(source.companions[name], name)
    return Part({}, source.name)


def _models(summary: Part) -> list[str]:
    """The names of the model and of its back end. Only the latter is stable for `dummy`."""
    names = summary.get("model_name", str), summary.part("config").get("model", str)
    return [name for name in names if name]


def _choose(source: Source, key: str, choices: Collection[str]) -> str:
    """The filter or metric to read. A plan for several tasks can list names: "acc, exact_match"."""
    chosen = cast(str | None, source.frozen.plan.get(key))
    present = [name for name in map(str.strip, (chosen or "").split(",")) if name in choices]
    return choose(source.name, key, present[0] if len(present) == 1 else chosen, choices)


def _filter(sample: Part) -> str:
    return sample.get("filter", str) or "none"


def _metrics(sample: Part) -> list[str]:
    if "metrics" in sample.fields:
        return list(map(str, sample.get("metrics", list)))
    return [key for key in sample.fields if key not in _NOT_METRICS and not key.endswith("_hash")]


def _scorers(sample: Part) -> Fields:
    return {name: sample.fields.get(name) for name in _metrics(sample)}


def _case(source: Source, catalogue: Catalogue, place: str, sample: Part) -> Case:
    """The item as lm-eval saw it. Refuses a document that does not have its hash."""
    doc, digest = sample.need("doc", dict), sample.get("doc_hash", str)
    hashed = json.dumps(doc, indent=2, ensure_ascii=False).encode(errors="surrogatepass")
    is_as_hashed = digest in ("", hashlib.sha256(hashed).hexdigest())
    own_id, content = split_id(doc, source.frozen.id_field)
    case = Case(place, id_text(own_id), sample.need("doc_id", int), content)
    if source.frozen.version.knows_harness_habits:
        case = catalogue.hide_stand_ins(case, (_DESCRIBED if is_as_hashed else _HASH).fullmatch)
    if not is_as_hashed and not case.hidden:
        raise MismatchError(
            f"{sample.where}: doc_hash is not the hash of doc, so the model saw another item "
            "or the row was changed. Give the file as lm-eval wrote it."
        )
    return case


def _text_asked(case: Case, sample: Part) -> list[str] | None:
    """Each request's context and continuation, which may be two halves of one text."""
    requests = sample.fields.get("arguments")
    if case.hidden or not isinstance(requests, dict):
        return None
    pairs = [list(given.values())[:2] for given in requests.values() if isinstance(given, dict)]
    return ["".join(texts_in([half for half in pair if isinstance(half, str)])) for pair in pairs]


def _answer(sample: Part, metric: str | None) -> str | None:
    """The generated text or, among choices, the position of the likeliest."""
    responses = sample.get("filtered_resps", list)
    while len(responses) == 1 and isinstance(responses[0], list) and len(responses[0]) == 1:
        responses = responses[0]
    if len(responses) == 1 and isinstance(responses[0], str):
        return responses[0]
    # Other metrics, such as acc_norm, weigh the choices in ways of their own.
    if len(responses) < 2 or metric not in (None, "acc"):
        return None
    try:
        likelihoods = [float(choice[0]) for choice in responses if isinstance(choice, list)]
    except (ValueError, TypeError, IndexError, OverflowError):
        return None
    if len(likelihoods) != len(responses):
        return None
    return str(max(range(len(likelihoods)), key=likelihoods.__getitem__))


def _contradicts(
    summary: Part, task: str, metric: str, filter_name: str, rows: list[Outcome]
) -> bool:
    """Whether the rows miss the mean that lm-eval reported for them."""
    reported = summary.part("results").part(task).number(f"{metric},{filter_name}")
    is_mean = any(
        (entry.fields.get("metric"), entry.fields.get("aggregation")) == (metric, "mean")
        for entry in summary.part("configs").part(task).parts("metric_list")
    )
    complete = summary.part("n-samples").part(task).number("effective") == len(rows)
    if reported is None or not is_mean or not complete:
        return False
    return not math.isclose(sum(row.score or 0 for row in rows) / len(rows), reported, abs_tol=1e-6)


def _started(summary: Part, time_in_name: str) -> int | None:
    """When the run began at the latest, by its summary or else by the file's name."""
    date = summary.number("date")
    if date is not None and 0 < date < _LAST_DATE:
        return math.ceil(date * 10**6) + (999_999 if isinstance(date, int) else 0)
    day, _, time = time_in_name.partition("T")
    return earliest([latest_moment(f"{day}T{time.replace('-', ':')}")])
