"""`rejoin` is interrupted inside a real git conflict.

Whatever is left, either git refuses to commit, or what it would commit has both sides' outcomes.
By default a merge meets every kill and power cut, and each kind of conflict a sample of the other
faults. With FAULTS_EFFORT=2, each kind meets them all.
"""

import os
import subprocess
import sys

import pytest
from faults.commands import EFFORT, Command
from faults.disk import ctrl_c, full_disk, image_of, io_error
from faults.trial import Trial

import idkmesh_ledger
from support.lab import rows

pytestmark = [
    pytest.mark.interop,
    pytest.mark.skipif(sys.platform != "linux", reason="the model disk reads /proc"),
]

OUTCOMES = rows("A") + rows("B")
CONFLICTS = {
    "merge": "merge topic",
    "rebase": "rebase main topic",
    "cherry-pick": "cherry-pick topic",
    "stash": "stash pop",
}
_run = subprocess.run


class GitTrial(Trial):
    """Each call of git is two more steps. Its index is never lost, which is the worst case."""

    def __init__(self, kind, folder, patch):
        for name in [name for name in os.environ if name.startswith("GIT_")]:
            patch.delenv(name)
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        self._kind, self._folder, self._patch = kind, folder, patch
        self._index = folder / "git/index"
        (folder / "root").mkdir()
        super().__init__(self._prepare, folder / "root", patch)

    def git(self, words):
        who = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
        return _run(["git", *who, *words.split()], cwd=self.lab.folder, capture_output=True)

    def _must(self, *commands):
        for words in commands:
            assert self.git(words).returncode == 0, words

    def _prepare(self, lab):
        commit = ("add idkmesh.ledger", "commit -m entries")
        lab.ok("init")
        lab.freeze()
        self._must(f"init -b main --separate-git-dir {self._index.parent}", *commit)
        self._must("switch -c topic")
        # Their second file has the name that the fork entry needs, and their third is a stray.
        for some in (OUTCOMES[:2], OUTCOMES[2:4], OUTCOMES[4:6]):
            lab.record(some)
        self._must(*(["stash --include-untracked"] if self._kind == "stash" else commit))
        self._must("switch main")
        lab.record(OUTCOMES[6:])
        self._must(*commit)
        assert self.git(CONFLICTS[self._kind]).returncode
        # A copy below the root goes into each image. The model disk never loses a .sqlite file.
        (self.root / "git.sqlite").write_bytes(self._index.read_bytes())
        return Command("rejoin")

    def entries(self):
        return [], []  # the folder holds two logs at first

    def run(self, disk, fault=None, seed=0):
        def stepped(*arguments, **options):
            disk.step("git")
            done = _run(*arguments, **options)
            (self.root / "git.sqlite").write_bytes(self._index.read_bytes())
            disk.step("git")
            return done

        self._index.write_bytes((self.root / "git.sqlite").read_bytes())
        with self._patch.context() as patch:
            patch.setattr(subprocess, "run", stepped)
            return super().run(disk, fault, seed)

    def check_aftermath(self, acknowledged):
        self._index.write_bytes((self.root / "git.sqlite").read_bytes())
        if self.git("write-tree").returncode:  # the first step of a commit
            assert not acknowledged, "the conflict is still there"
            self.lab.ok("rejoin")
        tree, staged = self.git("write-tree").stdout.decode().strip(), self._folder / "staged.zip"
        self._must(f"archive -o {staged} {tree}:idkmesh.ledger")
        for place in (staged, self.place):
            result = idkmesh_ledger.verify_chain(place)
            assert result.findings == []
            assert (result.cohorts[0].outcomes, len(result.forks)) == (len(OUTCOMES), 1)


@pytest.mark.parametrize("kind", CONFLICTS if EFFORT > 1 else ["merge"])
def test_a_kill_or_a_power_cut_never_lets_git_commit_one_side(kind, tmp_path, monkeypatch):
    GitTrial(kind, tmp_path, monkeypatch).cut_the_power_at_each_step()


@pytest.mark.parametrize("kind", CONFLICTS)
def test_ctrl_c_or_a_failing_disk_never_lets_git_commit_one_side(kind, tmp_path, monkeypatch):
    trial, faults = GitTrial(kind, tmp_path, monkeypatch), [ctrl_c, full_disk, io_error]
    trials = [(step, fault) for step in trial.steps for fault in faults]
    for step, fault in trials if EFFORT > 1 else trials[list(CONFLICTS).index(kind) * 7 :: 29]:
        with trial.disk() as disk:
            done = trial.run(disk, fault(step))
        causes = ("No space left", "Input/output error")
        assert done.code in (0, 130) or any(cause in done.out for cause in causes), done.out
        trial.check([image_of(trial.root)], acknowledged=not done.code)
