"""Compares the settings that lm-eval says it ran a task with to the task's frozen YAML file."""

import re

from idkmesh_ledger.messages import shown
from idkmesh_ledger.readers.harnesses.common import Part
from idkmesh_ledger.readers.harnesses.copies import plain_text
from idkmesh_ledger.readers.harnesses.task_files import (
    Cautions,
    Code,
    agrees_with,
    caution,
    fingerprints,
    frozen_text,
    parse_yaml,
    path_beside,
    preferring_own,
    settings_caution,
)
from idkmesh_ledger.readers.rows import Source
from idkmesh_ledger.readers.tables.values import Fields, Json

MAX_INCLUDES = 8

# The settings that are compared, each with lm-eval's default.
_DEFAULTS = {
    **dict.fromkeys(("doc_to_text", "doc_to_target", "doc_to_choice", "gen_prefix", "use_prompt")),
    **dict.fromkeys(("fewshot_split", "filter_list")),
    "description": "",
    "target_delimiter": " ",
    "fewshot_delimiter": "\n\n",
    "num_fewshot": 0,
    "output_type": "generate_until",
    "repeats": 1,
}
_GREEDY = {"temperature": 0, "do_sample": False, "max_gen_toks": 256}
_FILLED_IN = ("generation_kwargs", "fewshot_config")
_OF_THE_RUN = ("system_instruction", "chat_template", "fewshot_as_multiturn")
_DEFINES_A_TASK = re.compile(r"""^["']?task["']?\s*:[^\S\n]*[^\s#\[]""", re.MULTILINE)


def compare_settings(source: Source, summary: Part, task: str) -> tuple[dict[str, str], Cautions]:
    """The fingerprints of the run's settings, and the caution if they are not the frozen task's."""
    stated = summary.part("configs").part(task).fields
    ran = {name: stated.get(name, _DEFAULTS.get(name)) for name in (*_DEFAULTS, *_FILLED_IN)}
    every = {**ran, **{name: summary.fields.get(name) for name in _OF_THE_RUN}}
    settings = fingerprints(source, task, every) if stated else {}
    texts = _task_file_texts(source)
    if task not in source.frozen.groups:  # else an arm may replace only some groups' tasks
        texts = preferring_own(source, texts)
    tasks = {path: _task_in(source, path) for path, text in texts.items() if task and task in text}
    tasks = {path: frozen for path, frozen in tasks.items() if frozen.get("task") == task}
    if tasks and stated:
        found = ((path, _differences(source, path, frozen, ran)) for path, frozen in tasks.items())
        return settings, settings_caution(source, found)
    # Otherwise removing a file, or renaming the task, would hide any change.
    if tasks:
        cause = "lm-eval's results file, with the task's settings, is not beside it"
    elif texts and task not in source.frozen.groups:
        whose = "file of the arm" if min(texts) in source.frozen.own_files else "frozen file"
        cause = f"no {whose} that can be read defines its task, {shown(task)}"
    else:
        return settings, []
    unchecked = f"{source.name} could not be compared with the frozen {min(tasks or texts)}"
    return settings, caution(f"{unchecked}: {cause}")


def _task_file_texts(source: Source) -> dict[str, str]:
    """The text of each frozen YAML file that defines a task, by its path."""
    paths = [path for path in source.frozen.files if path.endswith((".yaml", ".yml"))]
    texts = ((path, frozen_text(source, path)) for path in paths)
    return {path: text for path, text in texts if _DEFINES_A_TASK.search(text)}


def _task_in(source: Source, path: str) -> dict[Json, Json]:
    """A file's settings over those that it includes. "include" remains if one is not frozen."""
    task: dict[Json, Json] = {}
    waiting = [path]
    for _ in range(MAX_INCLUDES + 1):
        path = waiting[-1]
        own = parse_yaml(frozen_text(source, path)) if path in source.frozen.files else None
        if not own:
            break
        included = own.pop("include", [])
        task = {**own, **task}
        waiting[-1:] = [
            path_beside(path, name)
            for name in (included if isinstance(included, list) else [included])
            if isinstance(name, str)
        ]
        if not waiting:
            return task
    return {**task, "include": waiting}


def _differences(source: Source, path: str, task: dict[Json, Json], ran: Fields) -> list[str]:
    """The names of the settings that the task `ran` with, and that its frozen file contradicts."""
    is_whole = "include" not in task and "<<" not in task
    frozen = {**_DEFAULTS, **task} if is_whole else task
    found = [
        name
        for name, value in ran.items()
        if name in frozen
        and not (name in _FILLED_IN and frozen[name] is None)
        and not _agrees(source, path, value, frozen[name])
    ]
    sampling, stated = ran["generation_kwargs"], frozen.get("generation_kwargs") or {}
    if is_whole and isinstance(sampling, dict) and isinstance(stated, dict) and "<<" not in stated:
        usual = {**_GREEDY, "until": [ran["fewshot_delimiter"]]}
        added = (key for key in sampling if key not in stated and key != "seed")
        if any(sampling[key] != usual.get(key) for key in added):
            found.append("generation_kwargs")
    return list(dict.fromkeys(found))


def _agrees(source: Source, path: str, ran: Json, frozen: Json) -> bool:
    """Whether a setting is the frozen one. For a function, lm-eval writes its source if it can."""
    if not isinstance(frozen, Code):
        return agrees_with(ran, frozen) or (frozen is None and not ran)
    module = path_beside(path, frozen.rpartition(".")[0].replace(".", "/") + ".py")
    if module not in source.frozen.files or str(ran).startswith(("<", "functools.")):
        return True
    return isinstance(ran, str) and plain_text(ran) in frozen_text(source, module)
