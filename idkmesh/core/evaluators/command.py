"""`command`: a frozen script gives the scores. The rules never run it; `scripts/` does."""

import posixpath
import re
from collections.abc import Iterable

from idkmesh_ledger.core.evaluators.base import Evaluator
from idkmesh_ledger.core.model.cohort import Cohort

BASELINE = "baseline"  # the field of a request, and of an example, under `against`
TIE = 0.5  # the score of the arm that `against` names
MAX_COMPARED_BYTES = 2**20  # a larger file is compared byte for byte
_CODE = re.compile(r".*\.(py|sh|bash|[cm]?js|ts|rb|pl|php|lua|jl|[Rr]|awk|jar)")
_TABLES = (".csv", ".tsv", ".json", ".jsonl", ".txt", ".parquet", ".xlsx")


class Command(Evaluator):
    """command@1."""

    fields = frozenset({"command", "timeout", "min_agreement", "fields", "scorer", "filter"})
    required = frozenset({"command", "timeout"})
    defaults = {"timeout": 60}  # noqa: RUF012
    inputs = frozenset({"key", "examples"})
    runs_script = True

    def kept_semantics(self, new: Cohort, old: Cohort) -> str | None:
        if new.version.compares_script_code:
            same = _keeps_code(new, old)
        else:
            same = _script(new) == _script(old)
        return f"{new.plan['evaluator']} with the same script" if same else None

    def awaits_reveal(self, cohort: Cohort) -> bool:
        return cohort.is_sealed


class GuardedCommand(Command):
    """command@2."""

    since = 2
    fields = Command.fields | {"env", "network", "agreement", "batch"}
    is_guarded = True


class PackagedCommand(GuardedCommand):
    """command@3. What `against` asks of outcomes is in `rules/pairwise.py`."""

    since = 3
    fields = GuardedCommand.fields | {"wheels", "against"}
    may_decline = True
    gets_only_its_fields = True


def files_in(folder: str | None, paths: Iterable[str]) -> list[str]:
    """Those of these paths that lie below a folder, such as a plan's `wheels`. In order."""
    return sorted(path for path in paths if folder is not None and path.startswith(folder + "/"))


def frozen_commands(cohort: Cohort) -> list[list[str]]:
    """The commands that run among a cohort's files: its scoring script's, and its analysis's."""
    commands = [cohort.plan["command"]] if "command" in cohort.plan else []
    analysis = cohort.definition.analysis
    return [*commands, analysis["command"]] if analysis else commands


def code_files(cohort: Cohort) -> list[str]:
    """The frozen files that may be code: all but the tables that the ledger itself reads."""
    inputs = cohort.definition.inputs
    read = [inputs.get("key"), inputs.get("examples"), *(each["path"] for each in inputs["items"])]
    tables = {path for path in read if path and path.lower().endswith(_TABLES)}
    named = {word.removeprefix("./") for command in frozen_commands(cohort) for word in command}
    return sorted(cohort.definition.files.keys() - (tables - named))


def _commitment(cohort: Cohort) -> str:
    return cohort.definition.body["sealed"]["commitment"]


def _script(cohort: Cohort) -> list[str]:
    """The command with each frozen file's name replaced by its content, then the key's content."""
    files = cohort.definition.files
    words = [*cohort.plan["command"], cohort.definition.inputs.get("key", "")]
    hidden = {path: _commitment(cohort) for path in cohort.definition.sealed_paths}
    return [{**hidden, **files}.get(word.removeprefix("./"), word) for word in words]


def _keeps_code(new: Cohort, old: Cohort) -> bool:
    """Whether `new` still runs the code of `old`.

    Adding a file, a blank line or another name for the interpreter corrects nothing.
    """
    (new_words, new_files), (old_words, old_files) = _code(new), _code(old)
    # Libraries that were the author's own, and are now frozen, may be what corrects it.
    has_new_libraries = "wheels" in new.plan and "wheels" not in old.plan
    return new_words == old_words and old_files <= new_files and not has_new_libraries


def _code(cohort: Cohort) -> tuple[list[bytes], set[bytes]]:
    """The command's words from its first frozen file on, and the contents that it may read."""
    inputs, files = cohort.definition.inputs, cohort.definition.files
    words = [posixpath.normpath(word) for word in cohort.plan["command"]]
    paths = {*files, *cohort.definition.sealed_paths}
    data = {each["path"] for each in inputs["items"]} | {inputs.get("examples")}

    def content(path: str) -> bytes:
        return _lines(cohort, files[path]) if path in files else _commitment(cohort).encode()

    named = paths & {*words, inputs.get("key"), *files_in(cohort.plan.get("wheels"), paths)}
    code = {path: content(path) for path in paths if path in named or _CODE.fullmatch(path)}
    mentioned = set(re.findall(rb"[\w.-]+", b"\n".join([*code.values(), *map(str.encode, words)])))
    for path in paths - code.keys() - data:
        if mentioned.intersection(path.encode().split(b"/")):
            code[path] = content(path)
    first = next((at for at, word in enumerate(words) if word in paths), 1)
    return [code.get(word, word.encode()) for word in words[first:]], set(code.values())


def _lines(cohort: Cohort, digest: str) -> bytes:
    """A file without its blank lines, or the spaces and line ends after the others."""
    data, size = b"", 0
    for chunk in cohort.chain.holdings.source.stream(digest):  # to its end, which checks it
        size += len(chunk)
        data += chunk if size <= MAX_COMPARED_BYTES else b""
    if size > MAX_COMPARED_BYTES:
        return digest.encode()
    return b"\n".join(filter(None, map(bytes.rstrip, data.splitlines())))
