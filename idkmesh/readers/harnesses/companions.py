"""Files that a harness writes beside its results, and that are read and stored with them."""

import re

LM_EVAL_SAMPLES = re.compile(
    r"samples_(?P<task>.+)_(?P<time>\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d(?:\.\d+)?)\.jsonl"
)


def companion_names(name: str) -> list[str]:
    """Files beside `name` that its importer wants as `companions`, if they exist."""
    samples = LM_EVAL_SAMPLES.fullmatch(name)
    return [f"results_{samples['time']}.json"] if samples else []
