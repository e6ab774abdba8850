"""`new`: a commented cohort file that can be frozen as it is."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from idkmesh_ledger.advice import understood
from idkmesh_ledger.advice.item_files import named_files
from idkmesh_ledger.core.model.items import Item
from idkmesh_ledger.core.model.versions import NEWEST, Version, version_of
from idkmesh_ledger.ledger.format.segments import segment_name
from idkmesh_ledger.ledger.verify.administration import NEWEST_RULES
from idkmesh_ledger.messages import count, some
from idkmesh_ledger.readers.reading_settings import given_reading
from idkmesh_ledger.readers.settings import parse_settings
from idkmesh_ledger.readers.tables.reading import UPGRADE, read_under
from idkmesh_ledger.store.durable import create_file, settle_file
from idkmesh_ledger.store.errors import InputError, LedgerError, UnavailableError
from idkmesh_ledger.store.files import read_bytes
from idkmesh_ledger.store.git_address import is_git_address
from idkmesh_ledger.store.places import open_store
from idkmesh_ledger.user.arguments import several, type_checked
from idkmesh_ledger.user.console import Console
from idkmesh_ledger.user.flags import with_hint
from idkmesh_ledger.user.places import StrPath, folder_of, named_place, nearest_place, path_from
from idkmesh_ledger.write.define import guessed_matching, guessing
from idkmesh_ledger.write.define.starter_guess import Guess
from idkmesh_ledger.write.define.starter_rules import criterion_lines, offered_lines
from idkmesh_ledger.write.define.table_draft import TableDraft
from idkmesh_ledger.write.session import Session

PACKED_ABOVE = 10_000  # slots
_MAX_OFFERED_BYTES = 100 << 20  # more is copied into the ledger only if its author says so

_STARTER = """\
# A cohort: what is asked, how it is scored, and what would count as a result.
# Edit it freely until `idkmesh-ledger freeze`; after that, any change goes on the record.
id = {id}
title = ""  # the question, in one sentence
items = {items}  # {count:,} items
{id_field}
arms = {arms}  # what is compared; the first is the control
retries = 1  # further tries after an error
# repeats = 1  # outcomes for each item and arm
{packed}\
{files}
# sealed = ["key.json"]  # committed to now, shown at `append reveal`
# metrics = ["tokens", "seconds"]  # costs that every outcome must carry
# confounds = ["What else could explain a difference."]
{read}
[plan]
{plan}
{results}
[criterion]
{criterion}
# errors = "incorrect"  # or "exclude", which drops that repeat
{offered}"""
_READ_SETTING = re.compile(r'(\w+) = ("[^"]*") under \[read\]')
_NO_ID_FIELD = '# id_field = "id"  # the column of ids; with none, an id is a position from 0'
_PACKED = "packed = true  # an import is one entry, and not one for each outcome\n"
_NO_FILES = '# files = ["protocol.md", "prompts/"]  # frozen with it'
_RESULTS = """
# Name the columns of your result files now, and a reviewer need not ask why you picked them.
# Each is a column's name, or a path into JSON such as "grading.is_correct".
[results]
# item = "id"
# {} = "{}"
"""
_REPORTED = """\
evaluator = "reported@1"  # takes the `score` column of your results, or a harness's own score
# With an answer key, anyone can compute the scores again:
# evaluator = "{}"
# key = "key.json\""""
_COMMENTS = {
    "evaluator": "right when the answer matches the key's",
    "match": "exact, text (case, spacing and end punctuation aside), number or choice",
    "extract": 'whole, last-number, boxed, choice or { after = "A:" }, or a list to try in turn',
    "labels": "every option's label; a reply that names none of these has no answer",
    "first_choice": "the number that stands for choice A",
    "if_empty": "what an empty answer stands for, in the key and in your results",
    "field": "the column of your results that holds the answer",
}
_FINAL_COMMENTS = {
    **_COMMENTS,
    "match": "math, number, choice, choices (all that apply), text, squad or exact",
    "extract": "the answer that a reply ends on: in a box, after a marker, or else alone",
}


class Starter(NamedTuple):
    """A cohort file that is yet to be written, with what to tell the user about it."""

    id: str
    target: Path
    text: bytes
    understood: list[str]
    warnings: list[str]


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{name} = {_toml(inner)}" for name, inner in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False)


def _lines(settings: dict[str, Any]) -> str:
    is_final = settings.get("evaluator") == guessed_matching.FINAL_KEY
    comments = _FINAL_COMMENTS if is_final else _COMMENTS
    return "\n".join(
        f"{name} = {_toml(value)}" + (f"  # {comments[name]}" if name in comments else "")
        for name, value in settings.items()
    )


def has_ledger(place: str) -> bool:
    """Whether a ledger has been started there. An interrupted `init` may leave a bare folder."""
    if is_git_address(place):
        with closing(open_store(place, only_read=True)) as branch:
            return branch.stream(segment_name(0)) is not None
    folder = folder_of(place)
    if folder is None:
        return True
    first_segment = folder / segment_name(0)
    if not first_segment.is_file():
        return False
    settle_file(first_segment)  # that `init` may have died before syncing it
    return True


def require_signing_key(key: str) -> None:
    """Refuse a --key that is no SSH key: it is easily taken to mean the answer key."""
    path = os.path.expanduser(key)
    text = read_bytes(path).replace(b"\0", b"").decode("latin-1") if os.path.isfile(path) else key
    if "-----BEGIN" not in text and "ssh-ed25519 " not in text:
        # The error does not quote it, since it may be a damaged private key.
        raise InputError(
            "--key takes the SSH key that signs, and what you gave is none. "
            "For an answer key, use --answers FILE"
        )


def rules_at(place: str | None) -> int:
    """The rules version of the ledger at this place, or the newest if there is none to read."""
    with suppress(LedgerError):
        place = named_place(place) or nearest_place()
        if place and has_ledger(place):
            log = Session(place, None, True, Console()).log
            try:
                return log.read(lambda chain: chain.rules)
            finally:
                log.close()
    return NEWEST_RULES


def _newest_key(version: Version) -> str:
    if version.finds_final_answers:
        return guessed_matching.FINAL_KEY
    return guessing.EXTRACTING_KEY if version.extracts_answers else "answer-key@1"


def _files(items: Sequence[Item], root: Path, items_path: str) -> tuple[str, list[str]]:
    """The line that offers the files that the items name, and a note of it."""
    named = named_files(items, root, [os.path.dirname(items_path)])
    if not named:
        return _NO_FILES, []
    paths = set(named)
    for folder in {os.path.dirname(path) for path in named} - {""}:
        inside = {f"{folder}/{name}" for name in os.listdir(root / folder)}
        # A folder that holds other things, such as results, is not frozen whole.
        if inside <= set(named):
            paths = {path for path in paths if os.path.dirname(path) != folder} | {folder}
    listed = sorted(paths)
    size = sum((root / path).stat().st_size for path in named)
    is_taken = size <= _MAX_OFFERED_BYTES
    note = f"the items name {len(named):,} files, of {size / 2**20:,.1f} MiB; "
    note += "`files` freezes them too" if is_taken else "to freeze them, uncomment `files`"
    return f"{'' if is_taken else '# '}files = {_toml(listed)}  # named by the items", [note]


def draft_starter(
    items: StrPath,
    output: StrPath,
    id: str | None,
    arms: Sequence[str] | str,
    answers: StrPath | None,
    pass_if: str | None,
    read_as: Mapping[str, Any],
    rules: int,
) -> Starter:
    """The text of a cohort file for these items, checked as `freeze` would check it."""
    target = Path(output)
    given = given_reading(read_as, "--read")
    version = version_of(rules)
    if given and not version.has_reading_settings:
        raise InputError(f"this ledger is under rules 1, which has no --read. {UPGRADE} has it")

    def from_target(file: StrPath) -> str:
        path = path_from(target.parent, file)
        if path.startswith("../"):
            raise InputError(
                f"{file} is not below the folder of {target}, as a cohort's files must be. "
                "Copy it here and name the copy, or choose an --output beside it"
            )
        return path

    key = None if answers is None else os.fspath(answers)
    guess_under = partial(Guess, os.fspath(items), key, dict(given))
    try:
        guess = read_under(rules, guess_under)
    except InputError as error:  # there is no cohort file yet to hold a setting
        raise type(error)(_READ_SETTING.sub(r"--read \1=\2", str(error))) from None
    evaluator = _newest_key(version)
    if guess.key:
        settings = {"evaluator": evaluator, "key": from_target(guess.key), **guess.plan}
        plan = _lines({**settings, "field": "answer"})
        chosen = ", ".join(f"{name} = {_toml(value)}" for name, value in guess.plan.items())
        guess.notes.append(f"scored by {evaluator}" + (f", with {chosen}" if chosen else ""))
    else:
        plan = _REPORTED.format(evaluator)
        guess.notes.append(
            "no key was found, so scores are taken from your results. To have them computed, use "
            "--answers FILE, or set evaluator, key and key_field under [plan]"
        )
    read = f"\n[read]  # how the items are read\n{_lines(guess.read)}\n" if guess.read else ""
    if read and answers and "key_field" not in guess.plan:
        read += "\n[read.key]  # the key needs none of that\n"
    field, column = ("answer", "prediction") if guess.key else ("score", "score")
    results = _RESULTS.format(field, column)
    files, files_note = _files(guess.items, target.parent, from_target(items))
    names = [arm.strip() for listed in several(arms) for arm in listed.split(",")] or ["main"]
    cohort_id = id or f"{Path(Path(items).name.removesuffix('.gz').removesuffix('.zst')).stem}/v1"
    is_packed = version.has_packs and len(guess.items) * len(names) > PACKED_ABOVE
    text = _STARTER.format(
        id=_toml(cohort_id),
        items=_toml(from_target(items)),
        count=len(guess.items),
        id_field=_NO_ID_FIELD if guess.id_field is None else f"id_field = {_toml(guess.id_field)}",
        arms=_toml(names),
        packed=_PACKED if is_packed else "",
        files=files,
        read=read,
        plan=plan,
        results=results if version.has_reading_settings else "",
        criterion=criterion_lines(names, pass_if, len(guess.items), rules, bool(guess.key)),
        offered=offered_lines(names, guess.plain_answers),
    ).encode(errors="replace")
    draft = TableDraft(target, text, parse_settings(text, str(target)), target.parent, rules)
    warnings = list(draft.cautions)
    with suppress(InputError):
        better = None if version.extracts_answers else guess_under(NEWEST.number)
        if better and (better.read or not better.is_plain):
            needed = better.read | better.plan
            found = [f"{name} = {_toml(value)}" for name, value in needed.items()]
            warnings.append(
                f"this ledger is under rules 1, which would misread {items} or its answers. "
                f"{UPGRADE} file from `new` has {some(found)}"
            )
    if guess.key and version.extracts_answers and not version.finds_final_answers:
        guess.notes.append(
            f"after `idkmesh-ledger append upgrade`, `new` writes {guessed_matching.FINAL_KEY}, "
            "which also reads LaTeX, reasoning traces and marked answers"
        )
    lines = [f"read {count(len(guess.items), 'item')} from {items}"]
    lines += [*understood.of_items(guess.items[:100], draft.first_answers), *guess.notes]
    return Starter(cohort_id, target, text, lines + files_note, warnings)


def _taken(starter: Starter) -> str:
    return f"{starter.target} exists; edit it, or name another file with --output"


def write_starter(starter: Starter, dry_run: bool) -> None:
    """Write the file, unless one exists by that name. A dry run only checks that."""
    target = starter.target
    try:
        if target.exists() or not (dry_run or create_file(target, starter.text)):
            raise InputError(_taken(starter))
    except OSError as error:
        raise UnavailableError(f"cannot write {target}: {error.strerror}") from None


def _cohort_in(file: Path) -> object:
    """The id in a cohort file. None if there is no such file to read."""
    with suppress(LedgerError):
        return parse_settings(read_bytes(file), str(file)).get("id")
    return None


@type_checked
def new_cohort_file(
    items: StrPath,
    output: StrPath = "cohort.toml",
    *,
    id: str | None = None,
    arms: Sequence[str] | str = (),
    answers: StrPath | None = None,
    pass_if: str | None = None,
    read: Mapping[str, Any] | None = None,
    dry_run: bool = False,
    exist_ok: bool = False,
) -> str:
    """Write a starter for these items, and give its cohort's id. Never replaces a file.

    With `exist_ok`, one that is there for the same cohort is kept, with any edits.
    """
    starter = draft_starter(items, output, id, arms, answers, pass_if, read or {}, rules_at(None))
    if _cohort_in(starter.target) != starter.id:
        write_starter(starter, dry_run)
    elif not exist_ok:
        raise InputError(with_hint(_taken(starter), "`output=`, or `exist_ok=True` to keep it"))
    elif read_bytes(starter.target) != starter.text:
        Console().warn(
            f"{starter.target} is kept as it is, though these arguments would write another. "
            "Delete it to start again"
        )
    for warning in starter.warnings:
        Console().warn(warning)
    return starter.id
