"""Compares the prompts and sampling settings in promptfoo's output with its frozen config."""

import re
from collections.abc import Iterator, Mapping

from idkmesh_ledger.readers.harnesses.common import Part
from idkmesh_ledger.readers.harnesses.copies import plain_text, same, typed
from idkmesh_ledger.readers.harnesses.task_files import (
    SAMPLING,
    Cautions,
    agrees_with,
    fingerprints,
    frozen_text,
    parse_yaml,
    path_beside,
    settings_caution,
)
from idkmesh_ledger.readers.rows import Source
from idkmesh_ledger.readers.tables.values import Fields, Json

REDACTED = re.compile(r"\[REDACTED\]|%5BREDACTED%5D|://\*\*\*:\*\*\*@")

_CONFIG = re.compile(r"\.ya?ml$|promptfoo[^/]*\.json$")
_FILE = re.compile(r"file://.+|[^\s{}]+")
_PLAIN_FILES = (".txt", ".md", ".j2", ".json")  # any other may be code, or a table of prompts
_AROUND = ("prefix", "suffix")  # options that add text to every prompt


def compare_settings(
    source: Source, whole: Part, arms: Mapping[int, str], providers: Mapping[int, list[str]]
) -> tuple[dict[str, dict[str, str]], Cautions]:
    """The fingerprints of each arm's settings, and the caution if they are not the frozen config's.

    `arms` and `providers` are by column.
    """
    config, columns = whole.get("config", dict), whole.part("results").parts("prompts")
    prompts = {at: columns[at].get("raw", str) for at in arms if 0 <= at < len(columns)}
    settings = {}
    for column, prompt in prompts.items():
        sampling = list(filter(None, _sampling(config, providers[column])))
        ran = {"prompt": prompt, "sampling": sampling, **_prefix_and_suffix(config)}
        settings[arms[column]] = fingerprints(source, "", ran)

    def differences(path: str, frozen: dict[Json, Json]) -> list[str]:
        found = []
        passed = _passed_prompts(source, path)
        for column, prompt in prompts.items():
            is_frozen = _has_prompt(source, path, frozen["prompts"], prompt)
            if not (is_frozen or _has_prompt(source, "", passed, prompt)):
                found.append(f"the prompt of arm {arms[column]}")
            stated, used = (_sampling(given, providers[column]) for given in (frozen, config))
            if stated and not all(_is_among(sampling, stated) for sampling in used):
                found.append(f"the sampling settings of arm {arms[column]}")
        if not agrees_with(_prefix_and_suffix(config), _prefix_and_suffix(frozen)):
            found.append("the prefix or suffix")
        return found

    compared = ((path, differences(path, frozen)) for path, frozen in _frozen_configs(source))
    return settings, settings_caution(source, compared)


def _frozen_configs(source: Source) -> Iterator[tuple[str, dict[Json, Json]]]:
    """The path and the content of each frozen config that has prompts."""
    for path in filter(_CONFIG.search, source.frozen.files):
        text = frozen_text(source, path)
        config = parse_yaml(text) if "prompts" in text else None
        if config and "prompts" in config:
            yield path, config


def _passed_prompts(source: Source, config_path: str) -> list[str]:
    """The prompt files that an arm with no config of its own passes with --prompts."""
    own_files = source.frozen.own_files
    if config_path in own_files:
        return []
    return [f"file://{path}" for path in own_files if path.endswith(_PLAIN_FILES)]


def _as_list(value: Json) -> list[Json]:
    return value if isinstance(value, list) else [value]


def _object_in(value: Json, key: str) -> dict[Json, Json]:
    member = value.get(key) if isinstance(value, dict) else None
    return member if isinstance(member, dict) else {}


def _prefix_and_suffix(config: dict[Json, Json]) -> Fields:
    options = _object_in(config.get("defaultTest"), "options")
    return {name: options.get(name) for name in _AROUND}


def _sampling(config: dict[Json, Json], names: list[str]) -> list[Fields]:
    """The sampling settings of each provider that matches a column's `names`: its id and label."""
    found = []
    for entry in _as_list(config.get("providers")):
        provider = entry if isinstance(entry, dict) else {"id": entry}
        if (provider.get("label") or provider.get("id")) in names[-1:]:
            given = _object_in(provider, "config")
            found.append({name: given[name] for name in SAMPLING if name in given})
    return found


def _is_among(ran: Fields, frozen: list[Fields]) -> bool:
    return any(ran.keys() == stated.keys() and agrees_with(ran, stated) for stated in frozen)


def _prompt_text(entry: Json) -> str | None:
    """The prompt, or the name of its file, in an entry of a config's `prompts`."""
    if isinstance(entry, dict):
        entry = entry.get("raw") or entry.get("id")
    return entry if isinstance(entry, str) else None


def _has_prompt(source: Source, path: str, frozen: Json, prompt: str) -> bool:
    """Whether the prompt is among the `frozen` ones. True too where only promptfoo could tell."""
    if REDACTED.search(prompt):
        return True
    given = list(frozen) if isinstance(frozen, dict) else _as_list(frozen)
    for text in dict.fromkeys(map(_prompt_text, given)):
        if text is None:
            return True
        if _FILE.fullmatch(text):
            located = path_beside(path, text.removeprefix("file://"))
            if located not in source.frozen.files or not located.endswith(_PLAIN_FILES):
                return True
            text = frozen_text(source, located)
        parts = [text, *re.split(r"(?m)^ *--- *$", text)]
        if any(same(typed(prompt), plain_text(part)) for part in parts):
            return True
    return False
