"""A cohort file and the files that it names, read into the entries that will define it."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, cast

from idkmesh_ledger.advice import contest
from idkmesh_ledger.advice.leak_check import LeakCheck
from idkmesh_ledger.core.evaluators.registry import evaluator_named
from idkmesh_ledger.core.model.bodies import NamedFile, Plan, Terms
from idkmesh_ledger.core.model.items import Item
from idkmesh_ledger.core.model.manifests import Opening
from idkmesh_ledger.core.model.versions import version_of
from idkmesh_ledger.ledger.format.findings import needs_upgrade
from idkmesh_ledger.readers.cohort_file import (
    check_settings,
    plan_of,
    terms_of,
)
from idkmesh_ledger.readers.contest import derive_split
from idkmesh_ledger.readers.deriving import (
    accepted_values,
    derive_items,
    derive_key,
    items_manifest,
    key_manifest,
    key_values,
)
from idkmesh_ledger.readers.draw_settings import timing_in
from idkmesh_ledger.readers.reading_settings import read_inputs, results_field
from idkmesh_ledger.readers.tables.reading import SETTINGS_OF_BARE_TABLES, read_under
from idkmesh_ledger.store.files import read_bytes
from idkmesh_ledger.store.objects import Blob, digest_of
from idkmesh_ledger.write.define import doubts
from idkmesh_ledger.write.define.cohort_files import CohortFiles
from idkmesh_ledger.write.define.guessed_matching import guess_matching
from idkmesh_ledger.write.define.in_memory import InMemory

_SEARCHED_BYTES = 8 * 2**20  # larger open files are compared with the sealed ones by digest only
_TELLING_BYTES = 16  # anything shorter can turn up in another file by chance


def _is_among(found: list[str], accepted: list[str]) -> bool:
    return bool(found) and set(found) <= set(accepted)


def _squeezed(data: bytes) -> bytes:
    return data.translate(None, b" \t\r\n\0\xef\xbb\xbf\xfe\xff")  # layout, and byte order marks


class TableDraft:
    """A checked cohort file, with its items, key and plan. `files` are open, `sealed` are not."""

    def __init__(
        self,
        path: Path,
        data: bytes,
        settings: dict[str, Any],
        root: Path,
        rules: int,
        tables: InMemory = InMemory(),  # noqa: B008
        frozen_plan: Plan | None = None,
        terms_rules: int | None = None,
    ) -> None:
        """An amendment gives the `frozen_plan`, so that nothing is guessed a second time.

        It also gives the `terms_rules` of the freeze, which may be newer than the `rules` that the
        draft's files were read under.
        """
        in_memory = tables.files
        self.rules = rules
        self._version = version_of(rules)
        self.name = str(path)
        self.root = root
        self.source = Blob.of_bytes(data)
        names_id_field = "id_field" in settings
        self.settings = settings = check_settings(settings, self.name)
        self.id: str = settings["id"]
        self.plan = plan_of(settings, self.name)
        self.evaluator = evaluator_named(self.plan["evaluator"])
        self.timing = timing_in(settings, self.name)
        self._require_rules(in_memory)
        self._named = named = CohortFiles(self.name, root, settings, self.plan, rules, in_memory)
        self._read, self._fail = named.read, named.fail
        self.inputs, self.amendable = named.inputs, named.amendable
        items = read_under(rules, partial(derive_items, self.inputs, self._read))
        if tables.key_column:
            named.fill_key(tables.key_column.as_file(items))
        self.cautions = list(doubts.lacking_ids(named, items)) if names_id_field else []
        self.cautions += doubts.of_items(named, items)
        self.cautions += tables.key_column.doubts(items) if tables.key_column else []
        self.cautions += named.check_wheels()
        sealed = named.sealed_paths
        self.sealed = {path: self._read(path) for path in sorted(sealed)}
        self.files = {path: named.blob(path) for path in named.paths if path not in sealed}
        self._hides_items = any(file["path"] in sealed for file in self.inputs["items"])
        self.all_items = items_manifest(items)  # this and `key` have even what is sealed
        self.open_items = items_manifest(items, rows=False) if self._hides_items else self.all_items
        self.key: bytes | None = None
        self.open_key: bytes | None = None
        answers = None
        if self.evaluator.guessed:
            self._complete_plan(items, frozen_plan)
        if self.evaluator.holds_key(self.inputs):
            answers = read_under(
                rules, partial(derive_key, self.inputs, self._read, items, self.plan)
            )
            self.cautions += doubts.of_key(named, self.plan, items, answers)
            self.key = key_manifest(answers)
            self.open_key = None if self.inputs["key"] in sealed else self.key
        main_answers = None if answers is None else [accepted[0] for accepted in answers]
        version = version_of(terms_rules or rules)
        newest = version.newest_criterion
        self._terms = terms_of(
            settings, self.name, newest, items, main_answers, version, warn=self.cautions.append
        )
        if sealed:
            self._check_sealing(items, answers)
        has_sealed_key = self.evaluator.has_key and self.open_key is None
        if answers and has_sealed_key and not self.evaluator.reads_replies:
            self.cautions += doubts.version_dependent(items, answers)
        self.first_answers = answers[0] if answers else None
        self.split = self._checked_split(items, answers) if "contest" in settings else []

    def _complete_plan(self, items: Sequence[Item], frozen_plan: Plan | None) -> None:
        """Add the settings that the file leaves to the key: `match`, and a choice's `labels`."""
        stated = self.settings["plan"]
        if frozen_plan:
            found = dict(frozen_plan)
        elif "labels" in stated or stated.get("match") not in (None, "choice", "choices"):
            return
        else:
            values = key_values(self.inputs, self._read, items, self.plan, self.rules)
            found = guess_matching(accepted_values(self.inputs, values, items), items, stated)
        left_open = self.evaluator.guessed - stated.keys()
        guessed = {name: value for name, value in found.items() if name in left_open}
        self.plan = cast(Plan, {**self.plan, **guessed})

    def _checked_split(self, items: Sequence[Item], answers: list[list[str]] | None) -> list[str]:
        """A contest's split, if it has one. The rules say what else a contest needs."""
        terms, split = self._terms["contest"], []
        obstacle = contest.obstacle(terms, items, self._terms["repeats"])
        if answers and self.evaluator.has_key and not self.evaluator.reads_replies:
            # Elsewhere a warning. Here an entrant could stop the reveal by it.
            obstacle = obstacle or next(doubts.version_dependent(items, answers), None)
        if obstacle:
            raise self._fail(obstacle)
        if "split" in terms and "key" in self.inputs:
            split = derive_split(self.inputs, terms["split"], self._read, items, self.rules)
        self.cautions += contest.doubts(terms, items, split)
        return split

    def _require_rules(self, in_memory: Mapping[str, bytes]) -> None:
        if self.evaluator.guessed and self.evaluator.since > self.rules:
            raise needs_upgrade(f"the evaluator {self.plan['evaluator']}", self.rules)
        newer = [f"[{section}]" for section in ("read", "results") if self.settings.get(section)]
        if in_memory:
            newer.append("a table in memory")
        if newer and not self._version.has_reading_settings:
            raise needs_upgrade(newer[0], self.rules)
        if "draw" in self.settings and not self._version.has_draws:
            raise needs_upgrade("[draw]", self.rules)
        readings = [
            *read_inputs(self.settings, self.name).values(),
            *(terms["read"] for terms in results_field(self.settings, self.name).values()),
        ]
        for setting in () if self._version.reads_bare_tables else SETTINGS_OF_BARE_TABLES:
            if any(setting in reading for reading in readings):
                raise needs_upgrade(f"the setting `{setting}`", self.rules)

    def named_files(self) -> Terms:
        """The protocol and the runner as an entry names them. `amendable` has their content."""
        named = {
            name: NamedFile(path=path, object=self.amendable[name].digest)
            for name, path in self._named.amendable_paths.items()
        }
        return cast(Terms, named)

    def _open_files(self) -> dict[str, Blob]:
        paths = self._named.amendable_paths
        amendable = {paths[name]: blob for name, blob in self.amendable.items()}
        return {self.name: self.source, **self.files, **amendable}

    def _refuse_open_copies(self) -> None:
        hidden = {digest_of(data): path for path, data in self.sealed.items() if data}
        if self.source.digest in hidden:
            raise self._fail("the cohort file is always public; take it out of `sealed`")
        squeezed = {path: _squeezed(data) for path, data in self.sealed.items()}
        telling = {path: data for path, data in squeezed.items() if len(data) >= _TELLING_BYTES}
        for path, blob in self._open_files().items():
            content = blob.content
            if isinstance(content, Path):
                content = read_bytes(content) if content.stat().st_size <= _SEARCHED_BYTES else b""
            text = _squeezed(content)
            contained = (sealed for sealed, data in telling.items() if data in text)
            copied = hidden.get(blob.digest) or next(contained, None)
            if copied:
                raise self._fail(f"{path} holds a copy of the sealed {copied}; seal or remove it")

    def _check_sealing(self, items: Sequence[Item], answers: list[list[str]] | None) -> None:
        """Refuse a seal that hides nothing, and fix which fields of a candidate are recorded."""
        self._refuse_open_copies()
        if self._hides_items:
            if any(file["path"] not in self.sealed for file in self.inputs["items"]):
                raise self._fail("seal the items of every group, or of none")
            if "draw" in self.settings:
                raise self._fail("nobody could check a [draw] from sealed items; seal only the key")
            if not all(item.row for item in items):
                raise self._fail("item ids stay public, so a bare list of ids cannot be sealed")
        elif answers and self.open_key is None:
            for name in items[0].row or ():
                cells = ((item.row or {}).get(name) for item in items)
                held = (self.evaluator.key_answers(self.plan, cell) for cell in cells)
                if all(map(_is_among, held, answers)):
                    raise self._fail(
                        f"the items' field {name!r} gives the sealed key away; drop it"
                    )
        if self.evaluator.runs_script and "fields" not in self.plan:
            if not self._named.example_fields:
                raise self._fail(
                    "[plan] a sealed cohort records only the candidate fields that its script "
                    "reads, since others may hold the answer. List them in `fields`"
                )
            self.plan["fields"] = sorted(self._named.example_fields)

    def opening(self) -> tuple[Opening, dict[str, bytes]]:
        """What the commitment opens to, and the objects that it names."""
        opening = Opening(files={path: digest_of(data) for path, data in self.sealed.items()})
        contents = list(self.sealed.values())
        if self._hides_items:
            opening["items"] = digest_of(self.all_items)
            contents.append(self.all_items)
        if self.key is not None and self.open_key is None:
            opening["key"] = digest_of(self.key)
            contents.append(self.key)
        if self.split:
            opening["split"] = self.split
        return opening, {digest_of(content): content for content in contents}

    def leaks(self, check: LeakCheck) -> list[str]:
        """A warning for each secret that one of the files seems to hold, even a sealed file."""
        named = self._open_files()
        named.update({path: Blob.of_bytes(data) for path, data in self.sealed.items()})
        env = self.plan.get("env", ())
        return [leak for name, blob in named.items() for leak in check.in_file(blob, name, env)]

    def body(self) -> dict[str, Any]:
        """The fields of the `cohort` entry that do not depend on the ledger."""
        return {**self._terms, **self.named_files(), "format": "table", "inputs": self.inputs}
