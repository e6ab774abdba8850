"""Each writing command meets each fault at each step, and the real verifier judges what is left.

Kills and power cuts strike every step. To save time, the two errors take turns, and strike only the
last of the steps that one piece of code repeats. With FAULTS_EFFORT=2, both strike every step.
"""

import os
import shutil
import signal
import sys
from contextlib import suppress

import pytest
from faults.commands import COMMANDS
from faults.disk import Killed, image_of, kill, restore
from faults.trial import Trial

import idkmesh_ledger
from idkmesh_ledger.store import durable

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the model disk reads /proc")


@pytest.fixture
def trial_of(tmp_path, monkeypatch):
    return lambda name: Trial(COMMANDS[name], tmp_path, monkeypatch)


@pytest.mark.parametrize("name", COMMANDS)
def test_a_kill_or_a_power_cut_at_any_step_loses_nothing(name, trial_of):
    """A kill leaves the files as they stand, so one run gives what every kill would leave."""
    trial_of(name).cut_the_power_at_each_step()


@pytest.mark.parametrize("name", COMMANDS)
def test_an_io_error_or_a_full_disk_at_any_step_is_reported_and_loses_nothing(name, trial_of):
    trial_of(name).fail_each_step()


@pytest.mark.parametrize("name", COMMANDS)
def test_a_second_writer_syncs_what_it_takes_over_from_a_killed_one(name, trial_of):
    trial_of(name).take_over_from_each_kill()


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


def test_a_new_key_is_safe_before_the_old_one_is_retired(trial_of):
    trial = trial_of("key_rotate")
    with trial.disk() as disk:
        key = trial.lab.folder / "k"
        shutil.copy(key.rename(key.with_name("synced")), key)  # as ssh-keygen leaves it
        assert trial.run(disk).code == 0
        images = disk.power_cuts()
    trial.check(images, acknowledged=True)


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
