"""The files that a cohort file names: found, checked, and each read once."""

import os
import posixpath
import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast

from idkmesh_ledger.core.evaluators.command import BASELINE, files_in
from idkmesh_ledger.core.model.bodies import Inputs, ItemsFile, Plan
from idkmesh_ledger.core.model.definition import AMENDABLE_FILES, OUTCOMES_FILE
from idkmesh_ledger.messages import shown
from idkmesh_ledger.readers.cohort_file import (
    files_under,
    plain_path,
)
from idkmesh_ledger.readers.examples import read_examples
from idkmesh_ledger.readers.reading_settings import read_inputs
from idkmesh_ledger.readers.tables.unpacking import refuse_lfs_pointer
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.store.files import read_bytes
from idkmesh_ledger.store.objects import Blob
from idkmesh_ledger.write.record.naming_code import SCRIPT_ENDING

_PLAIN_WORD = re.compile(r"[\w./][\w./-]*")
# With a folder and an extension, or with ./ before it; `org/model` is no path.
_RELATIVE_PATH = re.compile(r"\.\.?/[\w./-]+|\w[\w./-]*/[\w.-]+\.[A-Za-z]{1,5}")


def _missing_file(command: list[str], root: Path) -> str | None:
    """The first word that plainly names a file, where there is none."""
    for before, word in zip([None, *command], command, strict=False):
        is_first = before is None
        if before in ("-m", "-c", "-e"):
            continue  # a module, or a program's text
        if is_first and "/" not in word and shutil.which(word):
            continue  # a program on PATH
        is_program = is_first and "/" in word and not os.path.isabs(word)
        is_script = _PLAIN_WORD.fullmatch(word) and SCRIPT_ENDING.search(word, 1)
        is_file = is_program or is_script or _RELATIVE_PATH.fullmatch(word)
        if is_file and not os.path.exists(root / word):
            return word
    return None


class CohortFiles:
    """The files that a cohort file names. `inputs` says which hold the items and the key.

    `name` is the cohort file's, for messages.
    """

    def __init__(
        self,
        name: str,
        root: Path,
        settings: dict[str, Any],
        plan: Plan,
        rules: int,
        in_memory: Mapping[str, bytes],
    ) -> None:
        self.name, self.root, self.rules = name, root, rules
        self._settings, self._plan = settings, plan
        self.paths = {path: root / path for path in in_memory}  # all but the amendable files
        self._data = dict(in_memory)
        self._in_memory = sorted(in_memory)
        self._example_files: list[str] = []
        self.example_fields: set[str] = set()
        # By setting, the paths of the protocol and the runner, and their content.
        self.amendable_paths: dict[str, str] = {
            setting: plain_path(root, settings[setting], name)
            for setting in AMENDABLE_FILES
            if setting in settings
        }
        self.amendable = {each: self._read_amendable(each) for each in self.amendable_paths}
        self.inputs = self._inputs()
        self.sealed_paths = self._sealed_paths()

    def fail(self, cause: str) -> InputError:
        """An error that names the cohort file."""
        return InputError(f"{self.name}: {cause}")

    def fill_key(self, data: bytes) -> None:
        """Set the content of an in-memory key, which could not be made until the ids were known."""
        self._data[self.inputs["key"]] = data

    def check_wheels(self) -> list[str]:
        """Refuse a folder that a script's libraries cannot come from. Gives warnings."""
        return [warning for folder in self._wheel_folders for warning in self._check_wheels(folder)]

    def _check_wheels(self, folder: str) -> list[str]:
        from idkmesh_ledger.scripts.wheels import check_wheels  # slow to load

        if folder == "." or folder in self.paths:
            raise self.fail(f"wheels is {shown(folder)}. Name a folder that holds only wheels")
        try:
            files = {path: self.read(path) for path in files_in(folder, self.paths)}
            return check_wheels(folder, files)
        except InputError as error:
            raise self.fail(str(error)) from None

    def _add(self, relative: str, *, folder: bool = False) -> str:
        """Take a file, or a `folder` of them, into the cohort. Returns its plain path."""
        if relative in self._in_memory:
            return relative
        path = plain_path(self.root, relative, self.name)
        found = files_under(self.root, path, self.name)
        if not folder and list(found) != [path]:
            raise self.fail(f"{relative} is a folder; name a file")
        for name, amendable in self.amendable_paths.items():
            if amendable == path:
                raise self.fail(
                    f"{path} is the {name}, which is frozen by itself and which no script "
                    "receives. Name it nowhere else, or name another file"
                )
            found.pop(amendable, None)
        self.paths.update(found)
        return path

    def _read_amendable(self, name: str) -> Blob:
        path = self.amendable_paths[name]
        found = files_under(self.root, path, self.name)
        if list(found) != [path]:
            raise self.fail(
                f"the {name} {path} is a folder. Name one file, and the rest in `files`"
            )
        if list(self.amendable_paths.values()).count(path) > 1:
            raise self.fail(f"{path} is both the protocol and the runner. Name two files")
        data = read_bytes(found[path])
        refuse_lfs_pointer(data, path)
        return Blob.of_bytes(data)

    @property
    def _wheel_folders(self) -> list[str]:
        folders = self._plan.get("wheels"), self._settings.get("analysis", {}).get("wheels")
        return list(dict.fromkeys(filter(None, folders)))

    def read(self, path: str) -> bytes:
        """A file's bytes. They are read once, so that what is parsed is what is stored."""
        if path not in self._data:
            self._data[path] = read_bytes(self.paths[path])
            refuse_lfs_pointer(self._data[path], path)
        return self._data[path]

    def blob(self, path: str) -> Blob:
        """A file as it will be stored."""
        if path in self._data:
            return Blob.of_bytes(self._data[path])
        return Blob.of_file(self.paths[path])

    def _inputs(self) -> Inputs:
        """Take in every file that the settings name, and say which hold the items and the key."""
        settings = self._settings
        plan = settings["plan"]
        groups = sorted(settings["items"].items())
        items = [ItemsFile(group=group, path=self._add(path)) for group, path in groups]
        inputs = Inputs(id_field=settings["id_field"], items=items)
        if "key" in plan:
            inputs["key"] = self._add(plan["key"])
        if "examples" in plan:
            inputs["examples"] = self._add(plan["examples"])
        if "key_field" in plan:
            inputs["key_field"] = plan["key_field"]
        inputs = cast(Inputs, {**inputs, **read_inputs(settings, self.name)})
        if self._in_memory:
            inputs["in_memory"] = self._in_memory
        named = [self._add(path, folder=True) for path in settings["files"] + settings["sealed"]]
        named += [self._add(folder, folder=True) for folder in self._wheel_folders]
        if folders := sorted(set(named) - self.paths.keys()):
            inputs["folders"] = folders
        self._add_command_files("plan", self._plan.get("command", []))
        self._add_command_files("analysis", settings.get("analysis", {}).get("command", []))
        if "examples" in inputs:
            self._add_example_files(inputs["examples"])
        return inputs

    def _add_command_files(self, section: str, command: list[str]) -> None:
        if section == "analysis":  # that file is given to it, and is never the one in this folder
            command = [word for word in command if posixpath.normpath(word) != OUTCOMES_FILE]
        if absent := _missing_file(command, self.root):
            raise self.fail(
                f"[{section}] command names {absent}, but there is no {self.root / absent}. "
                "Correct the name, or put the file there"
            )
        for word in command:
            if not os.path.isabs(word) and os.path.isfile(self.root / word):
                self._add(word)

    def _add_example_files(self, table: str) -> None:
        """Take in the files that a table of examples names, and note its candidates' fields."""
        self._example_files.append(table)
        for example in read_examples(self.read(table), table, self.rules):
            self.example_fields.update(example.candidate)
            if "against" in self._plan:
                self.example_fields.discard(BASELINE)
            if example.file:
                self.example_fields.add("answer")
                beside = posixpath.join(posixpath.dirname(table), example.file)
                self._example_files.append(self._add(beside))

    def _sealed_paths(self) -> set[str]:
        sealed: set[str] = set()
        for relative in self._settings["sealed"]:
            is_held = relative in self._in_memory
            sealed.update([relative] if is_held else files_under(self.root, relative, self.name))
        for name, path in self.amendable_paths.items():
            if path in sealed:
                raise self.fail(f"the {name} is always public; take {path} out of `sealed`")
        # An example that must be accepted is an answer.
        return sealed | set(self._example_files) if sealed else sealed
