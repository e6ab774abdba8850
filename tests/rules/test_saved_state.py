"""The rules' state is the same after a rollback, and after a trip through a writer's index."""

import zipfile
from contextlib import closing
from dataclasses import is_dataclass
from importlib import import_module
from pkgutil import iter_modules

import pytest

from idkmesh_ledger.core import model
from idkmesh_ledger.core.claims.claim import Reader, claims_of
from idkmesh_ledger.core.model.cohort import all_cohorts
from idkmesh_ledger.core.model.foreseen import Measurement, Prices
from idkmesh_ledger.core.model.versions import Version
from idkmesh_ledger.core.rules.kinds import KINDS
from idkmesh_ledger.ledger.format.entry import parse_entry
from idkmesh_ledger.ledger.format.segments import Tail, unframe
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.verify.pages import Pages, load_page
from idkmesh_ledger.ledger.write.index import Index
from idkmesh_ledger.store.objects import digest_of
from support.vectors import FOLDER, VECTORS, each

NAMES = """
answer-key idkmesh-story fork amended-too-late extracted-answers-sealed kept-and-revealed upgraded
later-arm-packed-in-a-run packed-on-two-branches example-retracted command-2-sealed settings-differ
round-replaced-in-time
"""
CHOSEN = [vector for vector in VECTORS if vector["name"] in NAMES.split()]


class Archive:
    """The entries and objects of a vector."""

    def __init__(self, vector):
        with zipfile.ZipFile(FOLDER / vector["ledger"]) as archive:
            files = {name: archive.read(name) for name in sorted(archive.namelist())}
        segments = [data for name, data in files.items() if name.endswith(".seg")]
        self.entries = [parse_entry(raw) for raw in unframe(segments)]
        self._objects = {digest_of(data): data for data in files.values()}

    def stream(self, digest):
        return iter([self._objects[digest]])

    def replayed(self):
        chain = Chain(Pages(), self, KINDS)
        chain.extend(self.entries)
        return chain


def claims(chain):
    return claims_of(list(all_cohorts(chain)), Reader())


def saved_pages(chain):
    return {name: load_page(data) for name, data in chain.pages.changes()}


class UndoneError(Exception):
    pass


@each(CHOSEN)
def test_an_entry_that_is_rolled_back_leaves_no_trace(vector):
    archive = Archive(vector)
    chain = Chain(Pages(), archive, KINDS)
    for entry in archive.entries:
        before = saved_pages(chain)
        with pytest.raises(UndoneError), chain.pages.atomically():
            chain.append(entry)
            raise UndoneError
        assert saved_pages(chain) == before, entry.kind
        chain.append(entry)
    assert claims(chain) == claims(archive.replayed())


@each(CHOSEN)
def test_a_writer_may_stop_after_any_entry_and_go_on_from_its_index(vector, tmp_path):
    archive = Archive(vector)
    with closing(Index(tmp_path / "index.sqlite", "a layout")) as index:
        for entry in archive.entries:
            pages, _ = index.load()
            Chain(pages, archive, KINDS).append(entry)
            index.save(pages, entry.seq + 1, Tail(0, 0))
        pages, _ = index.load()
        expected = archive.replayed()
        assert claims(Chain(pages, archive, KINDS)) == claims(expected)
        for name, content in saved_pages(expected).items():
            assert pages.get(name) == content, name


def dataclasses_in(content):
    if is_dataclass(content):
        return {type(content)} | dataclasses_in(vars(content))
    if isinstance(content, dict):
        return dataclasses_in(list(content.values()))
    if isinstance(content, list):
        return set().union(*map(dataclasses_in, content))
    return set()


def test_those_vectors_store_every_dataclass_of_the_model():
    modules = [
        import_module(f"{model.__name__}.{found.name}") for found in iter_modules(model.__path__)
    ]
    members = [member for module in modules for member in vars(module).values()]
    defined = {member for member in members if isinstance(member, type) and is_dataclass(member)}
    stored = dataclasses_in([saved_pages(Archive(vector).replayed()) for vector in CHOSEN])
    assert stored == defined - {Version, Measurement, Prices}  # only a writer keeps those two
