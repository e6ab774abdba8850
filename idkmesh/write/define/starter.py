"""`new`: a commented cohort file that can be frozen as it is."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from idkmesh_ledger.audit.arguments import several, type_checked
from idkmesh_ledger.audit.places import StrPath, folder_of
from idkmesh_ledger.core.state.items import Item
from idkmesh_ledger.ledger.format.segments import segment_name
from idkmesh_ledger.readers.items import read_items
from idkmesh_ledger.readers.settings import parse_settings
from idkmesh_ledger.readers.tables.names import normal_name
from idkmesh_ledger.store.durable import create_file, settle_file
from idkmesh_ledger.store.errors import InputError, UnavailableError
from idkmesh_ledger.store.files import read_bytes
from idkmesh_ledger.write.define.table_draft import TableDraft

_ID_FIELDS = ("id", "item", "item_id", "instance_id", "task_id", "question_id", "sample_id")
_ANSWER_FIELDS = ("answer", "target", "label", "expected", "gold")

_STARTER = """\
# A cohort: what is asked, how it is scored, and what would count as a result.
# Edit it freely until `idkmesh-ledger freeze`; after that nothing here can change.
id = {id}
title = ""  # the question, in one sentence
items = {items}  # {count:,} items
{id_field}
arms = {arms}  # what is compared; the first is the control
# repeats = 1  # outcomes for each item and arm
# retries = 0  # further tries after an error
# files = ["protocol.md", "prompts/"]  # frozen with it
# sealed = ["key.json"]  # committed to now, shown at `append reveal`
# metrics = ["tokens", "seconds"]  # costs that every outcome must carry
# confounds = ["What else could explain a difference."]

[plan]
{plan}

[criterion]
{criterion}
# errors = "incorrect"  # or "exclude", which drops that repeat
"""
_NO_ID_FIELD = '# id_field = "id"  # the column of ids; with none, an id is a position from 0'
_KEYED = """\
evaluator = "answer-key@1"  # right when the answer equals the key's
key = {key}{key_field}
field = "answer"  # the column of your results that holds the answer"""
_REPORTED = """\
evaluator = "reported@1"  # takes the `score` column of your results, or a harness's own score
# With an answer key, anyone can compute the scores again:
# evaluator = "answer-key@1"
# key = "key.json\""""


def _toml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _field(items: Sequence[Item], names: Sequence[str]) -> str | None:
    fields = {normal_name(field): field for field in items[0].row or ()}
    return next((fields[name] for name in names if name in fields), None)


def _criterion(arms: Sequence[str], pass_if: str | None) -> str:
    if pass_if:
        return f"pass_if = {_toml(pass_if)}"
    if len(arms) != 2:
        example = _toml(f"accuracy('{arms[0]}') >= 0.8")
        return f"# With no rule the verdict is DESCRIPTIVE.\n# pass_if = {example}"
    a, b = (f'"{arm}"' if "'" in arm else f"'{arm}'" for arm in arms)
    lets = {"b": f"wins({b}, {a})", "c": f"wins({a}, {b})", "p": f"mcnemar_p({a}, {b})"}
    listed = ", ".join(f"{name} = {_toml(text)}" for name, text in lets.items())
    return f'let = {{ {listed} }}\npass_if = "b > c and p < 0.05"  # the second arm is better'


def has_ledger(place: str) -> bool:
    """An interrupted `init` leaves a folder with no first entry, or with one not yet durable."""
    if (folder := folder_of(place)) is None:
        return True
    if found := (first := folder / segment_name(0)).is_file():
        settle_file(first)
    return found


def require_signing_key(key: str) -> None:
    """Beside a file of items, "key" is easily taken for the answer key."""
    path = os.path.expanduser(key)
    text = read_bytes(path).replace(b"\0", b"").decode("latin-1") if os.path.isfile(path) else key
    if "-----BEGIN" not in text and "ssh-ed25519 " not in text:
        # It is not repeated, since it may be a damaged private key.
        raise InputError(
            "--key takes the SSH key that signs, and what you gave is none. "
            "For an answer key, use --answers FILE"
        )


@type_checked
def new_cohort_file(
    items: StrPath,
    output: StrPath = "cohort.toml",
    *,
    id: str | None = None,
    arms: Sequence[str] | str = (),
    answers: StrPath | None = None,
    pass_if: str | None = None,
    dry_run: bool = False,
) -> str:
    """Write a starter for these items, and give its cohort's id. Never replaces a file."""
    target, data = Path(output), read_bytes(Path(items))
    listed = read_items(data, str(items))
    by_position = all(item.id == str(number) for number, item in enumerate(listed))
    id_field = _field(listed, _ID_FIELDS) if by_position else None

    def from_target(file: StrPath) -> str:
        path = Path(os.path.relpath(file, target.parent)).as_posix()
        if path.startswith("../"):
            raise InputError(
                f"{file} is not below the folder of {target}, as a cohort's files must be. "
                "Copy it here and name the copy, or choose an --output beside it"
            )
        return _toml(path)

    if answers is not None:
        plan = _KEYED.format(key=from_target(answers), key_field="")
    elif field := _field(listed, _ANSWER_FIELDS):
        plan = _KEYED.format(key=from_target(items), key_field=f"\nkey_field = {_toml(field)}")
    else:
        plan = _REPORTED
    names = [arm.strip() for each in several(arms) for arm in each.split(",")] or ["main"]
    cohort_id = id or f"{Path(items).stem}/v1"
    text = _STARTER.format(
        id=_toml(cohort_id),
        items=from_target(items),
        count=len(listed),
        id_field=_NO_ID_FIELD if id_field is None else f"id_field = {_toml(id_field)}",
        arms=_toml(names),
        plan=plan,
        criterion=_criterion(names, pass_if),
    ).encode(errors="replace")
    TableDraft(target, text, parse_settings(text, str(target)), target.parent)
    try:
        if target.exists() or not (dry_run or create_file(target, text)):
            raise InputError(f"{target} exists; edit it, or name another file with --output")
    except OSError as error:
        raise UnavailableError(f"cannot write {target}: {error.strerror}") from None
    return cohort_id
