"""Files that a harness writes beside its results, and that are read and stored with them."""

import re
from collections.abc import Iterable

LM_EVAL_SAMPLES = re.compile(
    r"samples_(?P<task>.+)_(?P<time>\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d(?:\.\d+)?)\.jsonl"
)


def companion_names(name: str, beside: Iterable[str] = ()) -> list[str]:
    """Files beside `name` that its importer wants as `companions`, if they exist.

    `lm_eval --output_path x.json` writes x_<time>.json, which only the names `beside` can tell.
    """
    if not (samples := LM_EVAL_SAMPLES.fullmatch(name)):
        return []
    ending = f"_{samples['time']}.json"
    named = sorted(each for each in beside if each.endswith(ending))
    return named[:1] if named and f"results{ending}" not in named else [f"results{ending}"]
