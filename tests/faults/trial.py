"""One command, run again and again from the same start, and the judge of what it leaves."""

import os
import time
from contextlib import closing, suppress
from types import SimpleNamespace

from faults.commands import EFFORT
from faults.disk import Disk, Killed, full_disk, image_of, io_error, kill, restore

import idkmesh_ledger
from idkmesh_ledger.ledger.format.entry import parse_entry
from idkmesh_ledger.ledger.format.segments import Walk
from idkmesh_ledger.ledger.write import batch
from idkmesh_ledger.store.directory import DirectoryStore
from support.lab import ANSWERS, Lab

ERRORS = [(io_error, "Input/output error"), (full_disk, "No space left")]


class Trial:
    def __init__(self, prepare, root, patch):
        self.root = root = root.resolve()
        (root / "home").mkdir()
        patch.setenv("HOME", str(root / "home"))
        patch.setattr(os, "fsync", lambda descriptor: None)  # the model decides what is safe
        now = time.time_ns() - 60 * 10**9
        patch.setattr(batch, "time", SimpleNamespace(time_ns=lambda: now))
        self.lab = Lab(root / "lab", init=False)
        idkmesh_ledger.new_key(self.lab.folder / "spare")
        self.command = prepare(self.lab)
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
        if self.command.holds:
            assert self.command.holds(self.lab), "the command's work is not done"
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

    def fail_each_step(self):
        unclear = []
        for turn, step in enumerate(self.steps):
            for fault, cause in ERRORS if EFFORT > 1 else [ERRORS[turn % 2]]:
                with self.disk() as disk:
                    done = self.run(disk, fault(step))
                    images = [image_of(self.root), *([] if done.code else disk.power_cuts()[:1])]
                is_clear = done.code == 3 and cause in done.out and "Errno" not in done.out
                if done.code and not is_clear:
                    unclear.append((step, done.code, done.out))
                self.check(images, acknowledged=not done.code)
        assert unclear == []

    def take_over_from_each_kill(self):
        for step, call in enumerate(self.calls):
            if call == "fsync" and self.calls[step - 1] in ("mkdir", "replace", "unlink", "close"):
                with self.disk() as disk:
                    with suppress(Killed):
                        self.run(disk, kill(step))
                    done, images = self.run(disk, seed=1), disk.power_cuts()
                assert done.code == 0 or self.command.once, done.out
                self.check(images, acknowledged=not done.code)
