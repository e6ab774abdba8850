import os

import pytest

from idkmesh_ledger.core.paths import is_safe_relative
from idkmesh_ledger.readers.paths import resolve_inside
from idkmesh_ledger.store import files
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.store.files import read_bytes


@pytest.fixture
def root(tmp_path):
    (tmp_path / "root/sub").mkdir(parents=True)
    (tmp_path / "root/a.txt").write_bytes(b"a\r\n")
    (tmp_path / "outside.txt").write_text("b")
    (tmp_path / "root/in").symlink_to("a.txt")
    (tmp_path / "root/out").symlink_to("../outside.txt")
    (tmp_path / "root/loop").symlink_to("loop")
    return tmp_path / "root"


def test_a_file_is_read_byte_for_byte_up_to_the_limit(root, monkeypatch):
    assert read_bytes(root / "a.txt") == b"a\r\n"
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 2)
    with pytest.raises(InputError, match="the limit"):
        read_bytes(root / "a.txt")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("sub", "is a folder"),
        ("none", "does not exist"),
        ("pipe", "not a regular file"),
        ("loop", "cannot read"),
        ("a\0b", "not a usable"),
    ],
)
def test_only_regular_files_are_read(root, name, message):
    os.mkfifo(root / "pipe")
    with pytest.raises(InputError, match=message):
        read_bytes(root / name)


@pytest.mark.parametrize("relative", ["a.txt", "./a.txt", "sub/../a.txt", "in"])
def test_a_path_that_stays_in_the_root_resolves(root, relative):
    assert resolve_inside(root, relative, "c.toml") == (root / "a.txt").resolve()


@pytest.mark.parametrize("relative", ["../outside.txt", "out", "C:/a.txt", "none", "{root}/a.txt"])
def test_a_path_that_is_not_in_the_root_is_refused_with_the_remedy(root, relative):
    with pytest.raises(InputError, match=r"c\.toml names .*--root"):
        resolve_inside(root, relative.format(root=root), "c.toml")


@pytest.mark.parametrize("name", ["", "/a", "a//b", "a/../b", "./a", "a\\b", "C:a", "a/.. ", "a\n"])
def test_a_name_that_could_leave_its_folder_is_unsafe(name):
    assert is_safe_relative("prompts/.é 1..txt")
    assert not is_safe_relative(name)
