import errno
import itertools
import os
import stat

import pytest

from idkmesh_ledger.store import durable
from idkmesh_ledger.store.durable import create_file, make_folders, replace_file

STEPS = ("open", "write", "fsync", "link", "replace", "mkdir")


@pytest.fixture(autouse=True, params=["unnamed", "named"])
def kind_of_temporary_file(request, monkeypatch):
    if request.param == "named":
        monkeypatch.setattr(durable, "_UNNAMED", 0)
    monkeypatch.setattr(durable, "_sync", lambda descriptor: os.fsync(descriptor))


def before_each(patch, names, action):
    for name in names:
        real = getattr(os, name)

        def step(*args, name=name, real=real, **kwargs):
            action(name, args)
            return real(*args, **kwargs)

        patch.setattr(os, name, step)


@pytest.fixture
def events(monkeypatch):
    """The inode of each thing synced, and "named" when a file gets its name."""
    events = []
    before_each(monkeypatch, ["fsync"], lambda _, args: events.append(os.fstat(args[0]).st_ino))
    before_each(monkeypatch, ["link", "replace"], lambda *_: events.append("named"))
    return events


@pytest.mark.parametrize("write", [create_file, replace_file])
def test_content_is_synced_before_it_is_named_and_the_name_after(tmp_path, events, write):
    path = tmp_path / "a" / "b" / "file"
    write(path, b"content")
    moment = events.index("named")
    assert {each.stat().st_ino for each in (path, tmp_path, tmp_path / "a")} <= set(events[:moment])
    assert path.parent.stat().st_ino in events[moment:]


def test_a_file_left_unsynced_by_another_writer_is_made_durable(tmp_path, events):
    path = tmp_path / "a" / "b" / "file"
    path.parent.mkdir(parents=True)
    path.write_bytes(b"theirs")
    assert not create_file(path, b"ours")
    assert path.read_bytes() == b"theirs"
    assert {each.stat().st_ino for each in (path, *path.parents[:3])} <= set(events)


@pytest.mark.parametrize(("write", "old"), [(create_file, None), (replace_file, b"old")])
def test_a_failure_at_any_step_is_raised_and_leaves_the_old_or_the_new(tmp_path, write, old):
    for failing in itertools.count():
        path = tmp_path / str(failing) / "file"
        if old:
            replace_file(path, old)
        steps = itertools.count()

        def fail(name, args, failing=failing, steps=steps):
            if next(steps) == failing:
                raise OSError(errno.ENOSPC, "full")

        try:
            with pytest.MonkeyPatch.context() as patch:
                before_each(patch, STEPS, fail)
                write(path, b"new")
        except OSError as error:
            assert error.errno == errno.ENOSPC
        else:
            assert 5 <= next(steps) <= failing
            return
        assert (path.read_bytes() if path.exists() else None) in (old, b"new")
        write(path, b"new")
        assert (os.listdir(path.parent), path.read_bytes()) == (["file"], b"new")


def test_short_writes_lose_nothing(tmp_path, monkeypatch):
    write = os.write
    monkeypatch.setattr(os, "write", lambda descriptor, data: write(descriptor, data[:2]))
    create_file(tmp_path / "file", b"content")
    assert (tmp_path / "file").read_bytes() == b"content"


def test_a_secret_is_private(tmp_path):
    make_folders(tmp_path / "a" / "b", 0o700)
    create_file(tmp_path / "a" / "key", b"secret", 0o600)
    replace_file(tmp_path / "a" / "other", b"secret", 0o600)
    modes = [stat.S_IMODE((tmp_path / "a" / name).stat().st_mode) for name in ("b", "key", "other")]
    assert modes == [0o700, 0o600, 0o600]


def test_a_file_system_without_hard_links_is_named_as_the_cause(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EPERM, "not permitted")

    before_each(monkeypatch, ["link"], refuse)
    with pytest.raises(OSError, match="no hard links"):
        create_file(tmp_path / "file", b"content")
    assert os.listdir(tmp_path) == []
