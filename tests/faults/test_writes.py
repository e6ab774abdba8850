"""Each writing command meets each fault at each step, and the real verifier judges what is left.

Kills and power cuts strike every step. To save time, the two errors take turns, and strike only the
last of the steps that one piece of code repeats. With FAULTS_EFFORT=2, both strike every step.
"""

import os
import signal
import sys
import time
from contextlib import closing, suppress
from types import SimpleNamespace

import pytest
from faults.commands import COMMANDS, EFFORT
from faults.disk import Disk, Killed, full_disk, image_of, io_error, kill, restore

import idkmesh_ledger
from idkmesh_ledger.ledger import batch
from idkmesh_ledger.ledger.entry import parse_entry
from idkmesh_ledger.ledger.segments import Walk
from idkmesh_ledger.store import durable
from idkmesh_ledger.store.directory import DirectoryStore
from support.lab import ANSWERS, Lab

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the model disk reads /proc")

ERRORS = [(io_error, "Input/output error"), (full_disk, "No space left")]


class Trial:
    def __init__(self, name, root, patch):
        self.root = root = root.resolve()
        (root / "home").mkdir()
        patch.setenv("HOME", str(root / "home"))
        patch.setattr(os, "fsync", lambda descriptor: None)  # the model decides what is safe
        now = time.time_ns() - 60 * 10**9
        patch.setattr(batch, "time", SimpleNamespace(time_ns=lambda: now))
        self.lab = Lab(root / "lab", init=False)
        idkmesh_ledger.new_key(self.lab.folder / "spare")
        self.command = COMMANDS[name](self.lab)
        self.place = self.lab.folder / self.command.place
        self.start, self.before = image_of(root), self.entries()[0]
        self._checked = set()
        with self.disk() as disk:
            assert self.run(disk).code == 0
        self.calls, (self.after, self.commits) = disk.calls, self.entries()
        last = {site: step for step, site in enumerate(disk.sites)}
        self.steps = range(len(self.calls)) if EFFORT > 1 else sorted(last.values())

    def entries(self):
        walk = Walk(DirectoryStore(self.place))
        return list(walk), [*walk.firsts, walk.size]

    def disk(self, **options):
        restore(self.root, self.start)
        return closing(Disk(self.root, **options))

    def run(self, disk, fault=None, seed=0):
        with disk.process(fault, seed):
            return self.lab.cli("--json", *self.command.words.split())

    def check(self, images, acknowledged):
        for image in images:
            # States that differ only in the index count as one; it has tests of its own below.
            key = acknowledged, frozenset((n, image[n]) for n in image if ".cache" not in n)
            if key not in self._checked:
                self._checked.add(key)
                restore(self.root, image)
                self.check_aftermath(acknowledged)

    def check_aftermath(self, acknowledged):
        entries, _ = self.entries()
        assert entries[: len(self.before)] == self.before, "an earlier entry is lost"
        is_ledger = bool(self.before) or (bool(entries) and (self.place / "checkpoint").exists())
        if is_ledger:
            self.verify()
        if self.command.words.startswith("run "):  # a failed run adds an end of its own
            outcomes = sum(parse_entry(raw).kind == "outcome" for raw in entries)
            assert outcomes in (0, len(ANSWERS)), "half a batch"
        else:
            assert len(entries) in self.commits or len(entries) > len(self.after), "half a batch"
        made = all((self.lab.folder / name).exists() for name in self.command.makes)
        is_done = is_ledger and made and len(entries) >= len(self.after)
        if acknowledged:
            assert is_done, "what was acknowledged is lost"
        elif not (is_done and self.command.once):
            self.lab.ok(*self.command.words.split())
        for words in self.command.then:
            self.lab.ok(*words.split())
        self.verify()

    def verify(self):
        assert list(idkmesh_ledger.verify_chain(self.place).findings) == []

    def cut_the_power_at_each_step(self, **options):
        images = []
        with self.disk(**options) as disk:

            def look(step, call):
                images.extend([image_of(self.root), *disk.power_cuts()])

            assert self.run(disk, look).code == 0
            finished = disk.power_cuts()
        self.check(finished, acknowledged=True)
        self.check(images, acknowledged=False)


@pytest.fixture
def trial_of(tmp_path, monkeypatch):
    return lambda name: Trial(name, tmp_path, monkeypatch)


@pytest.mark.parametrize("name", COMMANDS)
def test_a_kill_or_a_power_cut_at_any_step_loses_nothing(name, trial_of):
    """A kill leaves the files as they stand, so one run gives what every kill would leave."""
    trial_of(name).cut_the_power_at_each_step()


@pytest.mark.parametrize("name", COMMANDS)
def test_an_io_error_or_a_full_disk_at_any_step_is_reported_and_loses_nothing(name, trial_of):
    trial, unclear = trial_of(name), []
    for turn, step in enumerate(trial.steps):
        for fault, cause in ERRORS if EFFORT > 1 else [ERRORS[turn % 2]]:
            with trial.disk() as disk:
                done = trial.run(disk, fault(step))
                images = [image_of(trial.root), *(disk.power_cuts()[:1] if not done.code else ())]
            if done.code and not (done.code == 3 and cause in done.out and "Errno" not in done.out):
                unclear.append((step, done.code, done.out))
            trial.check(images, acknowledged=not done.code)
    assert unclear == []


@pytest.mark.parametrize("name", COMMANDS)
def test_a_second_writer_syncs_what_it_takes_over_from_a_killed_one(name, trial_of):
    trial = trial_of(name)
    for step, call in enumerate(trial.calls):
        if call == "fsync" and trial.calls[step - 1] in ("mkdir", "replace", "unlink", "close"):
            with trial.disk() as disk:
                with suppress(Killed):
                    trial.run(disk, kill(step))
                done, images = trial.run(disk, seed=1), disk.power_cuts()
            assert done.code == 0 or trial.command.once, done.out
            trial.check(images, acknowledged=not done.code)


@pytest.mark.parametrize("name", ["freeze_sealed", "append_outcome"])
def test_a_commit_on_top_of_an_unsynced_one_keeps_both(name, trial_of):
    trial = trial_of(name)
    for step in (step for step, call in enumerate(trial.calls) if call == "fsync"):
        with trial.disk() as disk:
            with suppress(Killed):
                trial.run(disk, kill(step))
            with disk.process(seed=1):
                head = trial.lab.ok("key", "add", "spare.pub", "--role", "runner")["head"]
            image = disk.power_cuts()[0]
        restore(trial.root, image)
        assert trial.lab.findings("--pin", head) == []


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("unnamed", [durable._UNNAMED, 0], ids=["unnamed", "temporary files"])
def test_a_real_kill_at_any_step_leaves_no_lock_and_no_bad_index(unnamed, trial_of, monkeypatch):
    monkeypatch.setattr(durable, "_UNNAMED", unnamed)
    trial = trial_of("append_outcome")
    for at in range(len(trial.calls)):
        with trial.disk() as disk:
            if not (child := os.fork()):
                try:
                    trial.run(disk, lambda step, _, at=at: step == at and _die())
                finally:
                    os._exit(0)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
        trial.check_aftermath(acknowledged=False)


def _die():
    os.kill(os.getpid(), signal.SIGKILL)


def test_a_power_cut_loses_nothing_where_files_need_temporary_names(trial_of, monkeypatch):
    monkeypatch.setattr(durable, "_UNNAMED", 0)
    trial_of("append_outcome").cut_the_power_at_each_step()


def test_an_index_torn_at_any_block_changes_no_answer(trial_of):
    trial = trial_of("append_outcome")
    status, image = trial.lab.ok("status"), image_of(trial.root)
    [name] = [name for name in image if name.endswith(".sqlite")]
    old, new = trial.start[name], image[name]
    for at in range(0, len(new), 4096):
        for torn in (new[:at], new[:at] + old[at:], old[:at].ljust(at, b"\0") + new[at:]):
            restore(trial.root, {**image, name: torn})
            assert trial.lab.ok("status") == status


@pytest.mark.parametrize(
    ("name", "lost_sync"),
    [
        ("append_outcome", lambda path: not path.is_dir() and "/log/" in str(path)),
        ("append_outcome", lambda path: path.is_dir() and path.parent.name == "log"),
        ("append_outcome", lambda path: not path.is_dir() and "/objects/" in str(path)),
        ("append_outcome", lambda path: path.parent.name == "objects"),
        ("append_outcome", lambda path: path.name.startswith(durable.TEMPORARY_PREFIX)),
        ("freeze", lambda path: path.name == "objects"),
        ("freeze_sealed", lambda path: path.name == "secrets"),
    ],
    ids=["segment", "its name", "object", "its name", "checkpoint", "a new folder", "secret"],
)
def test_the_trial_notices_a_removed_fsync(name, lost_sync, trial_of):
    trial = trial_of(name)
    with pytest.raises((AssertionError, idkmesh_ledger.RefusedError)):
        trial.cut_the_power_at_each_step(lost_sync=lost_sync)
