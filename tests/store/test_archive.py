import hashlib
import os
import stat
import zipfile
from contextlib import closing, suppress

import pytest

from idkmesh_ledger.store import archive, zip_writer
from idkmesh_ledger.store.archive import ZipStore
from idkmesh_ledger.store.errors import DamagedError, InputError, UnavailableError
from idkmesh_ledger.store.places import open_store
from idkmesh_ledger.store.reading import read_file
from idkmesh_ledger.store.zip_writer import write_zip

FILES = {"checkpoint": b"head", "log/0/a": b"entry"}
pytestmark = pytest.mark.filterwarnings("ignore:Duplicate name")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "ledger.zip"


def pack(path, members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as packed:
        for name, content in members:
            packed.writestr(name, content)


def contents(path):
    with closing(ZipStore(path)) as store:
        return {name: read_file(store, name, 1 << 30) for name in store.names("")}


@pytest.mark.parametrize("top", ["", "./", "my ledger/", "log/", "windows\\"])
def test_a_ledger_zipped_by_hand_reads_like_an_export(path, top):
    litter = [("__MACOSX/x/._checkpoint", b"x"), (".DS_Store", b"x"), (top + "log/.DS_Store", b"x")]
    pack(path, [*litter, (top + "log/", b""), *((top + name, FILES[name]) for name in FILES)])
    assert contents(path) == FILES


@pytest.mark.parametrize("top", ["", "ledger/"])
def test_the_files_are_found_even_without_a_checkpoint(path, top):
    pack(path, [(top + "log/0/a", b"entry")])
    assert contents(path) == {"log/0/a": b"entry"}


def symlink():
    member = zipfile.ZipInfo("link")
    member.external_attr = (stat.S_IFLNK | 0o777) << 16
    return member


@pytest.mark.parametrize(
    ("member", "cause"),
    [
        *((name, "escape") for name in ("../x", "/x", "log/../../x", "..\\x", "C:/x", "../x/")),
        *((name, "twice") for name in ("checkpoint", "./checkpoint", "LOG/0/a", "log\\0\\a")),
        ("other/checkpoint", "more than one ledger"),
        (symlink(), "symlink"),
    ],
)
def test_one_unsafe_member_refuses_the_zip(path, member, cause):
    pack(path, [*FILES.items(), (member, b"x")])
    with pytest.raises(DamagedError, match=cause):
        ZipStore(path)


@pytest.mark.parametrize(
    ("offset", "patch", "cause"),
    [
        (8, b"\x01", "encrypted"),
        (10, b"\x0c", "compression method"),
        (20, b"\xff", "overlaps"),
        (24, b"\0\0\0\x7f", "expand"),
        (42, b"\0\0\0\0", "overlaps"),
    ],
)
def test_a_doctored_index_refuses_the_zip(path, offset, patch, cause):
    pack(path, FILES.items())
    data = path.read_bytes()
    at = data.rindex(b"PK\x01\x02") + offset
    path.write_bytes(data[:at] + patch + data[at + len(patch) :])
    with pytest.raises(DamagedError, match=cause):
        ZipStore(path)


def test_no_flipped_byte_or_cut_gives_other_content_or_a_traceback(path):
    pack(path, FILES.items())
    data = path.read_bytes()
    for at in range(len(data)):
        for flip in (0x01, 0xFF):
            path.write_bytes(data[:at] + bytes([data[at] ^ flip]) + data[at + 1 :])
            with suppress(DamagedError):
                assert contents(path).items() <= FILES.items()
        path.write_bytes(data[:at])
        with pytest.raises(DamagedError):
            ZipStore(path)


def test_an_export_opens_however_well_its_content_would_compress(path, monkeypatch):
    monkeypatch.setattr(archive, "MAX_FREE_EXPANSION", 0)
    monkeypatch.setattr(zip_writer, "_MAX_PLAIN_MEMBER", 1000)
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 2000)
    write_zip(path, [("zeros", [bytes(1000)] * 1000), ("after", [])])
    assert contents(path) == {"zeros": bytes(1000_000), "after": b""}
    pack(path, [("zeros", bytes(1000_000))])
    with pytest.raises(DamagedError, match="expand"):
        ZipStore(path)


def test_an_export_has_the_same_bytes_everywhere(path):
    write_zip(path, [(name, [content]) for name, content in FILES.items()])
    whole = path.read_bytes()
    write_zip(path, [(name, [content[:1], b"", content[1:]]) for name, content in FILES.items()])
    assert path.read_bytes() == whole
    assert hashlib.sha256(whole).hexdigest()[:16] == "8849c349d9f36ad4"
    with zipfile.ZipFile(path) as packed:
        assert packed.namelist() == ["idkmesh.ledger/" + name for name in FILES]


def test_a_failed_export_leaves_the_earlier_file_and_nothing_else(path):
    def failing():
        yield b"some"
        raise DamagedError("corrupt")

    path.write_bytes(b"earlier")
    with pytest.raises(DamagedError, match="corrupt"):
        write_zip(path, [("a", [b"a"]), ("b", failing())])
    with pytest.raises(InputError, match="two files"):
        write_zip(path, [("a", []), ("a", [])])
    assert (os.listdir(path.parent), path.read_bytes()) == ([path.name], b"earlier")


def test_a_missing_zip_is_unavailable_rather_than_an_empty_folder(path):
    with pytest.raises(UnavailableError, match="no such zip"):
        open_store(path)
