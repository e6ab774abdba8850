"""The variables that a plan names under `env`, whose values must stay out of the ledger."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from urllib.parse import quote, quote_plus

from idkmesh_ledger.store.errors import InputError

_SHORTEST_REFUSED = 12  # a shorter value is in too many files by chance
# An error often names only the host of an address, or the token of a header. A word is no secret.
_TELLING_PART = re.compile(r"\b(?![A-Za-z]{8,15}(?![\w.+-]))[\w.+-]{8,}")


def values_of(names: Iterable[str]) -> dict[str, str]:
    """The value of each of these environment variables that is set."""
    return {name: os.environ[name] for name in names if name in os.environ}


def _spellings(value: str) -> set[str]:
    """The value itself, and as JSON, Python and a URL write it."""
    raw = os.fsencode(value)
    in_json = json.dumps(value)[1:-1], json.dumps(value, ensure_ascii=False)[1:-1]
    in_python = repr(value)[1:-1], repr(raw)[2:-1]
    return {value, *in_json, *in_python, quote(raw), quote_plus(raw)}


def hide(text: str, variables: Mapping[str, str]) -> str:
    """The text with `[NAME]` for each variable's value, however a program is apt to spell it."""
    names = {
        spelling: name
        for name, whole in variables.items()
        for value in (whole.strip(), *_TELLING_PART.findall(whole))
        for spelling in _spellings(value)
        if spelling
    }
    if not names:
        return text
    longest_first = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    return re.sub(longest_first, lambda found: f"[{names[found[0]]}]", text)


def refuse_values(text: bytes, name: str, variables: Iterable[str]) -> None:
    """InputError if a file's text holds a variable's value: a file is stored whole, or not."""
    for variable, value in values_of(variables).items():
        spellings = _spellings(value.strip()) if len(value.strip()) >= _SHORTEST_REFUSED else ()
        if any(os.fsencode(spelling) in text for spelling in spellings):
            raise InputError(
                f"{name} holds the value of {variable}, which the plan's `env` keeps out of the "
                "ledger. Take it out of the file"
            )
