"""Compares the settings in an Inspect log with its frozen task file.

That file is Python, which is never run here. So the comparison is one of words: a prompt must be
made of words in the frozen files, and a sampling setting must be one that the task file gives.
"""

import posixpath
import re

from idkmesh_ledger.readers.harnesses.common import Part
from idkmesh_ledger.readers.harnesses.task_files import (
    SAMPLING,
    Cautions,
    fingerprints,
    frozen_text,
    settings_caution,
)
from idkmesh_ledger.readers.rows import Source
from idkmesh_ledger.readers.tables.values import Fields, Json

_PROMPT_FILES = (".py", ".txt", ".md", ".prompt", ".jinja", ".j2", ".yaml", ".yml", ".toml")
_PROMPT_SOLVERS = ("system_message", "user_message", "assistant_message", "prompt_template")
_WORD = re.compile(r"[^\W\d_]+")
_ESCAPE = re.compile(r"\\[nrt]")


def compare_settings(source: Source, header: Part) -> tuple[dict[str, str], Cautions]:
    """The fingerprints of the run's settings, and the caution if they are not the frozen task's."""
    spec, plan = header.part("eval"), header.part("plan")
    config = {**plan.get("config", dict), **spec.get("model_generate_config", dict)}
    sampling = {name: config.get(name) for name in SAMPLING}
    steps = [(step.get("solver", str), step.get("params", dict)) for step in plan.parts("steps")]
    ran = {**sampling, "solvers": list(map(list, steps)), "task_args": spec.get("task_args", dict)}
    settings = fingerprints(source, spec.get("task", str), ran)
    name = posixpath.basename(spec.get("task_file", str).replace("\\", "/"))
    paths = [path for path in source.frozen.files if posixpath.basename(path) == name]
    prompts = [
        params.get("template") for solver, params in steps if solver.endswith(_PROMPT_SOLVERS)
    ]
    prompts.append(config.get("system_message"))
    reworded = ["a prompt's words"] if paths and _has_new_words(source, prompts) else []
    found = [(path, reworded + _resampled(frozen_text(source, path), sampling)) for path in paths]
    return settings, settings_caution(source, found)


def _has_new_words(source: Source, prompts: list[Json]) -> bool:
    """Whether a prompt has a word that no frozen file has."""
    texts = [prompt for prompt in prompts if isinstance(prompt, str)]
    words = set(_WORD.findall(" ".join(texts)))
    for path in source.frozen.files:
        if words and path.endswith(_PROMPT_FILES):
            text = f"{path} {frozen_text(source, path)}"
            words.difference_update(_WORD.findall(f"{text} {_ESCAPE.sub(' ', text)}"))
    return bool(words)


def _resampled(code: str, sampling: Fields) -> list[str]:
    """The sampling settings that the code sets only to plain numbers, none of them the run's."""
    found = []
    for name, value in sampling.items():
        given = re.findall(rf"\b{name} ?= ?([0-9]{{1,9}}(?:\.[0-9]*)?(?= ?[,)\n])|)", code)
        if given and all(given) and value is not None and value not in list(map(float, given)):
            found.append(name)
    return found
