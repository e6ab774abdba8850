import os
import shutil
import subprocess
import sys

import pytest

from idkmesh_ledger.store import objects
from idkmesh_ledger.store.directory import DirectoryStore
from idkmesh_ledger.store.errors import DamagedError, InputError, UnavailableError
from idkmesh_ledger.store.object_writer import put_objects
from idkmesh_ledger.store.objects import Blob, check_objects, object_name
from idkmesh_ledger.store.places import open_store
from idkmesh_ledger.store.reading import read_file

HOLD_TURN = """
import sys
from idkmesh_ledger.store.directory import DirectoryStore
with DirectoryStore(sys.argv[1]).turn():
    print(flush=True)
    input()
"""


@pytest.fixture
def store(tmp_path):
    store = DirectoryStore(tmp_path / "ledger")
    store.create("log/0/a", b"a")
    return store


def test_a_missing_folder_reads_as_empty_and_stays_missing(tmp_path):
    store = DirectoryStore(tmp_path / "absent")
    with store.turn():
        assert (store.stream("checkpoint"), list(store.names(""))) == (None, [])
    assert not store.path.exists()


def test_reading_and_queueing_write_nothing(store):
    os.utime(store.path, ns=(0, 0))
    store.path.chmod(0o555)
    with store.turn():
        assert read_file(store, "log/0/a", 1) == b"a"
        assert list(store.names("")) == ["log/0/a"]
    assert store.path.stat().st_mtime_ns == 0
    store.path.chmod(0o755)


def test_a_killed_writer_gives_up_its_turn_and_leaves_no_lock_file(store):
    command = [sys.executable, "-c", HOLD_TURN, store.path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        assert writer.stdout.readline()
        writer.kill()
    store.update("checkpoint", lambda current: b"x")
    assert sorted(os.listdir(store.path)) == ["checkpoint", "log"]


@pytest.mark.parametrize("name", ["log", "log/0", "log/0/a"])
@pytest.mark.parametrize("kind", ["symlink", "dangling symlink", "fifo"])
def test_anything_but_plain_files_and_folders_is_damage(store, tmp_path, name, kind):
    path = store.path / name
    moved = path.rename(tmp_path / "moved")
    if kind == "fifo":
        os.mkfifo(path)
    else:
        path.symlink_to(moved if kind == "symlink" else tmp_path / "absent")
    for use in (
        lambda: store.stream("log/0/a"),
        lambda: list(store.names("log/0/a")),
        lambda: store.create("log/0/a", b"b"),
        lambda: store.update("log/0/a", lambda current: b"b"),
        lambda: store.delete("log/0/a"),
        lambda: store.settle("log/0/a"),
    ):
        with pytest.raises(DamagedError, match=f"'{name}'"):
            use()


def test_the_folder_itself_may_be_a_symlink(store, tmp_path):
    (tmp_path / "link").symlink_to(store.path)
    assert DirectoryStore(tmp_path / "link").create("log/0/b", b"b")
    assert read_file(store, "log/0/b", 1) == b"b"


def test_a_folder_that_was_removed_is_made_again(store):
    shutil.rmtree(store.path)
    assert store.create("log/0/a", b"b")


def test_trouble_with_the_disk_is_unavailability(store):
    blocked = DirectoryStore(store.path / "log/0/a")
    for use in (
        lambda: blocked.stream("x"),
        lambda: list(blocked.names("")),
        lambda: blocked.create("x", b""),
        lambda: blocked.update("x", lambda current: b""),
    ):
        with pytest.raises(UnavailableError, match="Not a directory"):
            use()


def test_a_change_in_any_window_of_a_large_object_is_found(store, monkeypatch):
    monkeypatch.setattr(objects, "MAX_BUFFERED_SIZE", 0)
    monkeypatch.setattr(objects, "_MAP_WINDOW", 1 << 16)
    blob = Blob.of_bytes(bytes((2 << 16) + 1))
    put_objects(store, [blob])
    assert list(check_objects(store, [blob.digest])) == []
    for offset in (0, 1 << 16, 2 << 16):
        damaged = blob.content[:offset] + b"x" + blob.content[offset + 1 :]
        (store.path / object_name(blob.digest)).write_bytes(damaged)
        assert [error.digest for error in check_objects(store, [blob.digest])] == [blob.digest]


@pytest.mark.interop
def test_b3sum_agrees_with_the_name_of_an_object(store):
    blob = Blob.of_bytes(b"content" * 1000)
    put_objects(store, [blob])
    output = subprocess.check_output(["b3sum", store.path / object_name(blob.digest)], text=True)
    assert object_name(blob.digest) == f"objects/{output[:2]}/{output[2:64]}"


def test_only_a_plain_file_can_become_a_blob(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    for path in (tmp_path, tmp_path / "fifo", tmp_path / "absent"):
        with pytest.raises(InputError, match=path.name):
            Blob.of_file(path)


@pytest.mark.parametrize("digest", ["", "b3:" + "A" * 64, "b3:" + "a" * 64 + "\n", "b3:../x"])
def test_only_a_digest_names_an_object(digest):
    with pytest.raises(InputError):
        object_name(digest)


@pytest.mark.parametrize("place", ["", "a\0", "ftp://127.0.0.1/ledger"])
def test_an_unknown_kind_of_place_is_refused(place):
    with pytest.raises(InputError):
        open_store(place)
