"""What `new` makes of a file of items and its key."""

import os
from typing import Any, cast

from idkmesh_ledger.core.model.bodies import Inputs
from idkmesh_ledger.core.model.versions import Version, version_of
from idkmesh_ledger.messages import count, shown, some
from idkmesh_ledger.readers.deriving import accepted_values, key_values
from idkmesh_ledger.readers.items import read_items
from idkmesh_ledger.readers.tables.reading import Reading
from idkmesh_ledger.readers.tables.unpacking import refuse_lfs_pointer, unpack
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.store.files import read_bytes
from idkmesh_ledger.write.define import guessed_matching, guessing


class Guess:
    """What `new` makes of the items and the key, under one version of the rules."""

    def __init__(self, items: str, answers: str | None, read: dict[str, Any], rules: int) -> None:
        self.notes: list[str] = []
        version = version_of(rules)
        data = read_bytes(items)
        refuse_lfs_pointer(data, items)
        data, reading = unpack(data, items, Reading(rules, **read))
        self.read = dict(read)
        if version.has_reading_settings and read.keys().isdisjoint(("rows", "columns")):
            self.read |= guessing.guess_reading(data, items, reading, self.notes)
        reading = reading._replace(**self.read)
        self.items = read_items(data, items, reading=reading)
        self.id_field = guessing.guess_id_field(self.items)
        if self.id_field:
            self.items = read_items(data, items, self.id_field, reading=reading)
        has_paths = version.has_reading_settings
        if answers and os.path.realpath(answers) == os.path.realpath(items):
            answers = None if guessing.guess_key_field(self.items, paths=has_paths) else answers
        field = None if answers else guessing.guess_key_field(self.items, paths=has_paths)
        self.plan: dict[str, Any] = {"key_field": field} if field else {}
        self.key = answers or (items if field else None)
        self.plain_answers: list[Any] = []  # the key's values, if results should spell them alike
        self.is_plain = True  # answer-key@1 would score it rightly
        if self.key and version.extracts_answers:
            files = {"key": self.key, "items": [{"path": items}], "id_field": self.id_field or "id"}
            how = {"read_key": {}} if answers else {"read": self.read}
            inputs = cast(Inputs, {**files, **self.plan, **how})
            try:
                values = key_values(inputs, read_bytes, self.items, {}, rules)
                values = accepted_values(inputs, values, self.items)
                if all(value == [] for value in values):
                    raise InputError("no item has an answer")
            except InputError as error:
                if answers:
                    raise
                self.key = None
                self.plan = {}
                self.notes.append(f"{field} cannot be the key: {error}")
                return
            self._choose_matching(values, version)
            self._note_oddities(values)

    def _choose_matching(self, values: list[Any], version: Version) -> None:
        if version.finds_final_answers:
            self.plan |= {**guessed_matching.guess_matching(values, self.items), "extract": "final"}
        else:
            self.plan |= guessing.guess_matching(values, self.items)
        is_nested = isinstance(values[0], list | dict)
        self.is_plain = "key_extract" not in self.plan and not is_nested
        if self.is_plain and self.plan.get("match") not in ("choice", "choices"):
            self.plain_answers = values

    def _note_oddities(self, values: list[Any]) -> None:
        """Note what may surprise the author in how these values of the key are compared."""
        if positions := guessing.odd_answers(values, self.plan):
            odd = [f"{shown(values[index], 30)} for {self.items[index].id}" for index in positions]
            self.notes.append(
                f"the key is compared as text, since it has {some(odd, 3)} among its numbers"
            )
        if unanswerable := values.count([]):
            self.notes.append(
                f"the key has no answer for {count(unanswerable, 'item')}; there, an empty "
                "answer is right"
            )
        if self.plan["match"] == "choices":
            self.notes.append(
                "an answer must name all of its item's letters, and no other. If any one of them "
                'will do, set match = "choice"'
            )
            return
        first = values[0]
        if isinstance(first, dict) or (isinstance(first, str) and first.startswith("['")):
            self.notes.append(
                "each answer in the key is compared whole. If it holds several, give them as "
                "a JSON list, or set key_field under [plan] to their path"
            )
