"""What the comparisons of a run's settings share: frozen task files, and fingerprints."""

import json
import posixpath
import re
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, TypeVar

from blake3 import blake3

from idkmesh_ledger.messages import some, visible
from idkmesh_ledger.readers.harnesses.copies import plain_text
from idkmesh_ledger.readers.rows import Source
from idkmesh_ledger.readers.tables.values import Json
from idkmesh_ledger.store.text import to_text

MAX_TASK_FILE_BYTES = 1 << 20

SAMPLING = (
    *("temperature", "top_p", "top_k", "max_tokens", "max_completion_tokens", "stop", "stop_seqs"),
    *("frequency_penalty", "presence_penalty", "best_of", "num_choices", "logit_bias"),
    *("reasoning_effort", "reasoning_tokens", "system_message"),
)
_ADDRESS = re.compile(r" at 0x[0-9A-Fa-f]+")  # in the text that Python gives for a function

T = TypeVar("T")
Cautions = list[tuple[str, str]]


class Code(str):
    """A YAML value that only the harness can work out, such as `!function utils.prompt`."""


def path_beside(path: str, name: str) -> str:
    """The path of the file `name`, as the frozen file at `path` would name it."""
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), name))


def frozen_text(source: Source, path: str) -> str:
    """The text of a frozen file, with any byte that is no text replaced."""
    return plain_text(to_text(source.frozen.files[path](), "replace"))


@cache
def _loader() -> Any:
    import yaml

    class Loader(yaml.SafeLoader):
        def flatten_mapping(self, node: Any) -> None:
            """Merges can take exponential time, so `<<` stays a key, which is `Code`."""

    def as_code(_: object, node: Any) -> Code:
        return Code(node.value if isinstance(node.value, str) else "")

    Loader.add_constructor(None, as_code)
    return Loader


def parse_yaml(text: str) -> dict[Json, Json] | None:
    """The mapping in a YAML text; None if it has none that can be read.

    Aliases can make it huge, so never walk it whole.
    """
    import yaml

    try:
        parsed = yaml.load(text, _loader()) if len(text) <= MAX_TASK_FILE_BYTES else None
    except (yaml.YAMLError, ValueError, LookupError, AttributeError, TypeError, RecursionError):
        return None
    return parsed if isinstance(parsed, dict) else None


def agrees_with(ran: Json, frozen: Json) -> bool:
    """Whether a run's setting has all that the frozen one states. A harness fills in the rest."""
    if isinstance(frozen, Code):
        return True
    if isinstance(frozen, dict) and isinstance(ran, dict):
        return all(
            agrees_with(ran.get(str(key)), value) or isinstance(key, Code)
            for key, value in frozen.items()
        )
    if isinstance(frozen, list) and isinstance(ran, list):
        return len(ran) == len(frozen) and all(map(agrees_with, ran, frozen))
    return bool(ran == frozen)


def fingerprints(source: Source, task: str, settings: Mapping[str, Json]) -> dict[str, str]:
    """A short hash of each setting, by its name. In a group of items, that is group/name."""
    scope = f"{task}/" if task in source.frozen.groups else ""
    return {scope + name: _fingerprint(value) for name, value in settings.items()}


def _fingerprint(value: Json) -> str:
    text = _ADDRESS.sub("", json.dumps(_normalised(value), sort_keys=True))
    return blake3(text.encode()).hexdigest(8)


def _normalised(value: Json) -> Json:
    """A setting without its nulls, and without its seed, which may vary as repeats need."""
    if isinstance(value, dict):
        stated = [key for key in value if value[key] is not None and key != "seed"]
        return {key: _normalised(value[key]) for key in stated} or None
    if isinstance(value, list):
        return list(map(_normalised, value))
    return int(value) if isinstance(value, float) and value.is_integer() else value


def preferring_own(source: Source, by_path: dict[str, T]) -> dict[str, T]:
    """The files that a later arm froze for itself, if any; else all the files."""
    own = {path: value for path, value in by_path.items() if path in source.frozen.own_files}
    return own or by_path


def settings_caution(source: Source, comparisons: Iterable[tuple[str, list[str]]]) -> Cautions:
    """The caution for a run that differs from every frozen file that may define it.

    `comparisons` pairs each such file's path with the settings that differ.
    """
    found = preferring_own(source, dict(comparisons))
    path, names = min(found.items(), key=lambda pair: len(pair[1]), default=("", []))
    return (
        caution(f"{source.name} differs from the frozen {path} in {some(names)}") if names else []
    )


def caution(detail: str) -> Cautions:
    """The caution `settings-differ`, with this detail."""
    return [("settings-differ", visible(detail))]
