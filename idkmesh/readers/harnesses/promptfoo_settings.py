"""The prompts and sampling settings in promptfoo's output, beside its frozen config."""

import re
from collections.abc import Mapping
from typing import Any

from idkmesh_ledger.readers.harnesses.common import Part
from idkmesh_ledger.readers.harnesses.copies import plain_text, same, typed
from idkmesh_ledger.readers.harnesses.task_files import (
    SAMPLING,
    Cautions,
    beside,
    differing,
    fingerprints,
    frozen_text,
    holds,
    parse_yaml,
)
from idkmesh_ledger.readers.rows import Source

REDACTED = re.compile(r"\[REDACTED\]|%5BREDACTED%5D|://\*\*\*:\*\*\*@")

_CONFIG = re.compile(r"\.ya?ml$|promptfoo[^/]*\.json$")
_FILE = re.compile(r"file://.+|[^\s{}]+")
_PLAIN_FILES = (".txt", ".md", ".j2", ".json")  # any other may be code, or a table of prompts
_AROUND = ("prefix", "suffix")  # of every prompt


def compare_settings(
    source: Source, whole: Part, arms: Mapping[int, str], providers: Mapping[int, list[str]]
) -> tuple[dict[str, dict[str, str]], Cautions]:
    """Each arm's fingerprints, and how the run differs from the frozen config."""
    config, columns = whole.get("config", dict), whole.part("results").parts("prompts")
    prompts = {n: columns[n].get("raw", str) for n in arms if 0 <= n < len(columns)}
    settings, own = {}, source.frozen.own_files
    for n, prompt in prompts.items():
        sampling = _sampling(config, providers[n])
        ran = {"prompt": prompt, "sampling": list(filter(None, sampling)), **_around(config)}
        settings[arms[n]] = fingerprints(source, "", ran)

    def differences(path: str, frozen: dict[Any, Any]) -> list[str]:
        found = []
        # An arm with no config of its own passes its prompt files with --prompts.
        passed = [] if path in own else [f"file://{p}" for p in own if p.endswith(_PLAIN_FILES)]
        for n, prompt in prompts.items():
            is_frozen = _has_prompt(source, path, frozen["prompts"], prompt)
            if not (is_frozen or _has_prompt(source, "", passed, prompt)):
                found.append(f"the prompt of arm {arms[n]}")
            stated = _sampling(frozen, providers[n])
            if stated and not all(
                _is_among(each, stated) for each in _sampling(config, providers[n])
            ):
                found.append(f"the sampling settings of arm {arms[n]}")
        if not holds(_around(config), _around(frozen)):
            found.append("the prefix or suffix")
        return found

    texts = ((p, frozen_text(source, p)) for p in source.frozen.files if _CONFIG.search(p))
    parsed = ((path, parse_yaml(text) or {}) for path, text in texts if "prompts" in text)
    found = ((path, differences(path, each)) for path, each in parsed if "prompts" in each)
    return settings, differing(source, found)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _inside(value: Any, key: str) -> dict[Any, Any]:
    member = value.get(key) if isinstance(value, dict) else None
    return member if isinstance(member, dict) else {}


def _around(config: dict[Any, Any]) -> dict[str, Any]:
    options = _inside(config.get("defaultTest"), "options")
    return {name: options.get(name) for name in _AROUND}


def _sampling(config: dict[Any, Any], names: list[str]) -> list[dict[str, Any]]:
    """The settings of each provider that a column of these names, its id and label, can be."""
    found = []
    for each in _listed(config.get("providers")):
        provider = each if isinstance(each, dict) else {"id": each}
        if (provider.get("label") or provider.get("id")) in names[-1:]:
            given = _inside(provider, "config")
            found.append({name: given[name] for name in SAMPLING if name in given})
    return found


def _is_among(ran: dict[str, Any], frozen: list[dict[str, Any]]) -> bool:
    return any(ran.keys() == each.keys() and holds(ran, each) for each in frozen)


def _has_prompt(source: Source, path: str, frozen: Any, prompt: str) -> bool:
    """True also where the config has a prompt that only promptfoo can work out."""
    if REDACTED.search(prompt):
        return True
    given = list(frozen) if isinstance(frozen, dict) else _listed(frozen)
    named = (
        each.get("raw") or each.get("id") if isinstance(each, dict) else each for each in given
    )
    for text in dict.fromkeys(each if isinstance(each, str) else None for each in named):
        if text is None:
            return True
        if _FILE.fullmatch(text):
            located = beside(path, text.removeprefix("file://"))
            if located not in source.frozen.files or not located.endswith(_PLAIN_FILES):
                return True
            text = frozen_text(source, located)
        parts = [text, *re.split(r"(?m)^ *--- *$", text)]
        if any(same(typed(prompt), plain_text(part)) for part in parts):
            return True
    return False
