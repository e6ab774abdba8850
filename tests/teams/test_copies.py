"""`clone`, `export`, and redactions that must hold in every copy."""

import os
import zipfile
from pathlib import Path

import pytest

from idkmesh_ledger import UnavailableError, clone
from idkmesh_ledger.store.directory import DirectoryStore
from idkmesh_ledger.store.objects import digest_of, object_name
from support import mesh
from support.forgery import Forger
from support.lab import Lab, files_of, rows
from support.web import serve_folder

EXAMPLE = Path(__file__).parents[2] / "examples" / "burned-evaluator"
PRIVATE = "a private remark"


@pytest.fixture(params=["folder", "zip", pytest.param("s3", marks=pytest.mark.interop)])
def target(request, tmp_path):
    if request.param == "s3":
        return request.getfixturevalue("minio").new_place()
    return tmp_path / ("copy.zip" if request.param == "zip" else "copy")


def test_a_copy_is_made_from_the_web_caught_up_and_copied_back(lab, target, tmp_path):
    lab.freeze()
    with serve_folder(lab.place) as url:
        assert lab.ok("clone", url, target)["copied"] == lab.ok("status")["size"]
        lab.record(rows("A"))
        assert [lab.ok("clone", url, target)["copied"] for _ in range(2)] == [4, 0]
    lab.ok("clone", target, tmp_path / "back")
    assert files_of(tmp_path / "back") == files_of(lab.place)


def test_a_fork_or_another_ledger_never_replaces_a_copy(lab, split, target, tmp_path):
    lab.freeze()
    behind, other = split("behind"), split()
    head = lab.record(rows("A"))["head"]
    other.record(rows("B") + rows("A"))
    lab.ok("clone", lab.place, target)
    for source in (other, Lab(tmp_path / "stranger")):
        assert lab.refused("clone", source.place, target)["code"] == "fork"
    lab.cli("clone", behind.place, target)
    assert lab.ok("verify-chain", target)["head"] == head


def test_a_damaged_or_unpinned_source_is_not_copied(lab, split, tmp_path):
    lab.conclude()
    said = lab.refused("clone", lab.place, tmp_path / "copy", "--pin", "b3:" + "0" * 64)
    assert said["code"] == "pin-mismatch"
    for path in filter(Path.is_file, lab.place.rglob("[!.]*")):  # git's own files are no damage
        content = path.read_bytes()
        path.chmod(0o644)
        path.write_bytes(bytes([content[0] ^ 4]) + content[1:])
        for target in (tmp_path / "copy", tmp_path / "copy.zip"):
            lab.refused("clone", lab.place, target)
            assert not target.exists()
        path.write_bytes(content)


def test_a_clone_interrupted_at_any_write_resumes(lab, tmp_path, monkeypatch):
    lab.conclude()
    create, wanted = DirectoryStore.create, files_of(lab.place)
    for survived in range(len(wanted) - 1):
        allowed = iter(range(survived))

        def failing(store, name, content, allowed=allowed):
            if next(allowed, None) is None:
                raise UnavailableError("the disk is full")
            return create(store, name, content)

        with monkeypatch.context() as patch, pytest.raises(UnavailableError):
            patch.setattr(DirectoryStore, "create", failing)
            clone(lab.place, tmp_path / str(survived))
        clone(lab.place, tmp_path / str(survived))
        assert files_of(tmp_path / str(survived)) == wanted


def test_a_copy_that_lost_its_tail_is_not_overwritten_by_a_fork(lab, split):
    lab.freeze()
    other = split()
    lab.record(rows("A"))
    other.record(rows("B") + rows("A"))
    whole = split("whole")
    max(lab.place.glob("log/*/*.seg")).unlink()
    assert lab.refused("clone", other.place, lab.place)["code"] == "fork"
    lab.ok("clone", whole.place, lab.place)
    assert files_of(lab.place) == files_of(whole.place)


def test_an_export_depends_on_the_entries_alone(lab, split):
    lab.conclude()
    other = split()
    Forger(other.place).put(b"left by a crash")
    (other.place / "notes.txt").write_text("stray")
    for path in other.place.rglob("*"):
        os.utime(path, (1e9, 1e9))
    lab.ok("export", "a.zip")
    other.ok("export", lab.folder / "b.zip")
    lab.ok("export", "c.zip", "--ledger", "a.zip")
    assert len({(lab.folder / f"{name}.zip").read_bytes() for name in "abc"}) == 1


def holds_private(place):
    if zipfile.is_zipfile(place):
        with zipfile.ZipFile(place) as archive:
            return any(PRIVATE.encode() in archive.read(name) for name in archive.namelist())
    return any(PRIVATE.encode() in content for content in files_of(place).values())


def test_detached_candidates_once_redacted_come_back_by_no_route(lab, split, tmp_path):
    lab.freeze()
    results = lab.write("r.jsonl", [{**row, "note": PRIVATE} for row in rows("A", items=["q1"])])
    entry = lab.ok("show", lab.ok("append", "outcome", "quiz", results, "--detach")["entry"])
    earlier, caught_up = split("earlier"), split("caught-up")
    for digest in (entry["body"]["detached"], entry["files"]["r.jsonl"]):
        assert holds_private(lab.place)
        lab.ok("append", "redaction", digest, "--reason", "personal data")
        assert lab.ok("append", "redaction", digest, "--reason", "again")["written"] == 0
        lab.refused("cat", digest, exit_code=2)

    assert lab.ok("append", "outcome", "quiz", results, "--detach")["written"] == 0
    lab.freeze("second", seen="all")
    assert lab.ok("append", "outcome", "second", results, "--detach")["recorded"] == 1
    lab.ok("clone", earlier.place, lab.place)
    lab.ok("rejoin", earlier.place)
    for copy in (tmp_path / "new", tmp_path / "new.zip", caught_up.place):
        lab.ok("clone", lab.place, copy)
        assert not holds_private(copy)
    assert not holds_private(lab.place)
    assert (len(lab.ok("verify-chain")["redactions"]), lab.claim()["scores"]) == (2, "recomputed")


def test_a_redacted_object_put_back_is_reported_and_not_exported(lab):
    lab.freeze()
    lab.record([{**row, "note": PRIVATE} for row in rows("A")])
    content = (lab.folder / "results.jsonl").read_bytes()
    lab.ok("append", "redaction", digest := digest_of(content), "--reason", "leak")
    Forger(lab.place).put(content)
    assert "redacted but still" in lab.ok("verify-chain")["warnings"][0]
    with zipfile.ZipFile(lab.folder / lab.ok("export", "copy.zip")["place"]) as archive:
        assert not [name for name in archive.namelist() if name.endswith(object_name(digest))]


def test_what_a_rule_reads_cannot_be_redacted(lab, member):
    author = member("ann", "author")
    lab.conclude()
    results = digest_of((lab.folder / "results.jsonl").read_bytes())
    digests = {"b3:" + path.parent.name + path.name for path in lab.place.glob("objects/*/*")}
    for digest in digests - {results} | {digest_of(b"unknown")}:
        assert (
            lab.refused("append", "redaction", digest, "--reason", "x")["code"] == "bad-redaction"
        )
    said = lab.refused("append", "redaction", results, "--reason", "x", "--key", author)
    assert said["code"] == "unauthorized"
    body = {"object": min(digests - {results}), "reason": "x"}
    forged = Forger(lab.place).append("redaction", body)
    assert lab.findings() == [("bad-redaction", forged.seq)]


def test_an_idkmesh_log_can_be_redacted_on_either_side_of_a_fork(lab, split):
    cohort = lab.ok(
        "freeze", EXAMPLE / "v1/cohort.json", "--root", EXAMPLE, "--uncalibrated", "no examples"
    )
    other = split()
    unit = mesh.read_json(EXAMPLE / "work-units/1-path-boundary.json")
    patch = (EXAMPLE / "patches/1-fix.patch").read_bytes()
    manifest = mesh.write_manifest(lab.folder / "attempt", unit, patch, cohort["arms"][0])
    lab.ok("append", "outcome", cohort["cohort"], manifest)
    other.ok("append", "disclosure", cohort["cohort"], "--text", "meanwhile")
    before = lab.claim(cohort["cohort"])
    said = lab.refused("append", "redaction", digest_of(patch), "--reason", "x")
    assert said["code"] == "bad-redaction"

    lab.ok("append", "redaction", digest_of(mesh.LOGS["stdout.txt"]), "--reason", "a token")

    assert lab.claim(cohort["cohort"]) == before
    assert other.ok("rejoin", lab.place)["conflicts"] == []
    for side in (lab, other):
        assert mesh.LOGS["stdout.txt"] not in files_of(side.place).values()
        assert side.cli("reproduce").code == 0
        with serve_folder(side.place) as url:
            assert side.cli("reproduce", url).code == 0
