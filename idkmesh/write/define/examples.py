"""Which examples a calibration runs: the new ones, and all that its items have had before."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple, cast

from idkmesh_ledger.core.history.examples import (
    LiveExample,
    example_id,
)
from idkmesh_ledger.core.model.cohort import Cohort
from idkmesh_ledger.core.model.manifests import Example
from idkmesh_ledger.ledger.write.batch import Batch
from idkmesh_ledger.readers.content import Content, beside_examples, candidate_of
from idkmesh_ledger.readers.examples import read_examples
from idkmesh_ledger.readers.paths import resolve_inside
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.store.files import read_bytes
from idkmesh_ledger.store.objects import Blob
from idkmesh_ledger.write.secrets import Secret
from idkmesh_ledger.write.session import Session, required_text

_SHORTEST_ID = 6


class ChosenExample(NamedTuple):
    """An example to run. Its two forms differ only if it is sealed."""

    public: Example  # as the ledger will show it
    clear: Example


class TableExample(NamedTuple):
    """A row of a table of examples."""

    example: Example
    retraction: str | None  # the reason, if the row retracts its example
    is_frozen: bool  # whether the table is one of the cohort's own files


class _Table(NamedTuple):
    name: str
    data: bytes
    read_beside: Callable[[str], bytes]  # gives a file that a row names
    is_frozen: bool


def _tables(
    session: Session, cohort: Cohort, content: Content | None, given: Path | None
) -> list[_Table]:
    """The cohort's own table of examples, and then the one that the user gave."""
    tables = []
    own = content.inputs.get("examples") if content else None
    if content and own:
        tables.append(_Table(own, content.read(own), partial(beside_examples, content), True))
    if given:
        variables = cohort.plan.get("env", ())

        def read_checked(path: Path, name: str) -> bytes:
            data = read_bytes(path)
            session.caution(session.leaks.in_file(Blob.of_bytes(data), name, variables))
            return data

        def read_beside(name: str) -> bytes:
            return read_checked(resolve_inside(given.parent, name, str(given)), name)

        tables.append(_Table(str(given), read_checked(given, str(given)), read_beside, False))
    return tables


def examples_in_tables(
    session: Session, batch: Batch, cohort: Cohort, content: Content | None, given: Path | None
) -> list[TableExample]:
    """The rows of the cohort's table of examples, and of the `given` one."""
    examples = []
    for table in _tables(session, cohort, content, given):
        for row in read_examples(table.data, table.name, cohort.definition.rules):
            where = f"{table.name}, {row.place}"
            if cohort.items.position(row.item) is None:
                raise InputError(f"{where}: {cohort.id} has no item {row.item!r}; check the id")
            example: Example = {"item": row.item, "expect": row.expect, "class": row.kind}
            if not cohort.is_mesh:
                example["candidate"] = candidate_of(cohort, row, table.read_beside)
            elif row.file:
                example["patch"] = batch.put(table.read_beside(row.file))
            else:
                raise InputError(f"{where}: an IDKMesh example is a patch; name it under `file`")
            examples.append(TableExample(example, row.retract, table.is_frozen))
    return examples


class Selection:
    """The examples that a calibration runs, and the reasons for those that it retracts, by id.

    It starts with the `live` ones, less those that `retract` names by the start of their ids.
    """

    def __init__(
        self,
        cohort: Cohort,
        live: dict[str, LiveExample],
        retract: Mapping[str, str],
        secret: Secret | None,
    ) -> None:
        self._cohort, self._live, self._secret = cohort, live, secret
        self.retracted = {
            _whole_id(live, prefix): required_text(reason, "the reason")
            for prefix, reason in retract.items()
        }
        self._withdrawn = {retraction["example"] for retraction in cohort.state.retractions}
        self._chosen: dict[str, ChosenExample] = {}
        self._add_live()

    @property
    def examples(self) -> dict[str, ChosenExample]:
        """The examples to run, by id: those chosen and not retracted."""
        return {key: chosen for key, chosen in self._chosen.items() if key not in self.retracted}

    def _add_live(self) -> None:
        item_ids = list(self._cohort.item_ids()) if self._live else []
        for key, (position, example) in self._live.items():
            if key in self.retracted:
                continue  # it needs no opening, which may be lost with its secret
            if position is not None:
                with_item: Example = {**example, "item": item_ids[position]}
                self._chosen[key] = ChosenExample(with_item, with_item)
                continue
            assert self._secret
            clear = cast(Example, self._secret.open(example["sealed"]))
            if self._cohort.is_sealed:
                self._chosen[key] = ChosenExample(example, clear)
            else:
                self.retracted[key] = "no longer sealed: it is listed in the clear instead"
                self._chosen[example_id(self._cohort, clear)] = ChosenExample(clear, clear)

    def add(self, row: TableExample) -> None:
        """Add a row's example, or retract it if the row says so."""
        cohort = self._cohort
        clear = public = row.example
        if cohort.is_sealed:
            assert self._secret
            public = {"sealed": self._secret.seal(clear), "expect": clear["expect"]}
        key = example_id(cohort, public)
        if row.retraction and key in self._live:
            self.retracted[key] = row.retraction
        elif row.retraction and key in self._chosen and not row.is_frozen:
            raise InputError(
                f"an example of {clear['item']} is retracted before it was ever run. Take it "
                f"out of its table, or `calibrate {cohort.id}` first, so that it is on record"
            )
        elif row.retraction or (row.is_frozen and key in self._withdrawn):
            self._withdrawn.add(key)
            self._chosen.pop(key, None)
        else:
            self._chosen[key] = ChosenExample(public, clear)


def _whole_id(live: Mapping[str, object], prefix: str) -> str:
    matches = [key for key in live if key.startswith(prefix) and len(prefix) >= _SHORTEST_ID]
    if len(matches) != 1:
        raise InputError(f"{prefix!r} names no one example; `calibrate --dry-run` lists their ids")
    return matches[0]
