"""Each request to S3 fails in turn, and the real verifier judges what the bucket holds.

By default, `append outcome` meets a fault at every request, and the other commands at each one that
changes the ledger. With FAULTS_EFFORT=2, every command meets every fault at every request.
"""

import random
import sys
from itertools import count
from pathlib import PurePosixPath

import pytest
from faults.commands import COMMANDS, EFFORT
from faults.disk import image_of, restore
from faults.trial import Trial

from idkmesh_ledger.store import s3_queue
from idkmesh_ledger.store.names import is_temporary
from support.bucket import serve_bucket

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the model disk reads /proc")

QUICK = ["append_outcome", "append_redaction", "key_rotate", "rejoin", "clone_again"]
THOROUGH = [*QUICK, "init", "freeze_sealed", "verdict", "anchor_response", "first_clone"]
PLACE = "s3://bucket"


def lose_the_reply(request, since):
    if since == 0:
        request.perform()
        request.close_connection = True
    return since == 0


def refuse(request, since):
    if since == 0:
        request.fail(403, "AccessDenied")
    return since == 0


def lose_the_reply_and_all_access(request, since):
    """So the writer never learns what happened, and cannot tidy up. A kill leaves the same."""
    return lose_the_reply(request, since) or (since > 0 and refuse(request, 0))


class BucketTrial:
    """A local trial's command, run on a bucket that holds the same files."""

    def __init__(self, local, bucket):
        self._local, self._bucket = local, bucket
        self._prefix = f"lab/{local.command.place}/"
        words = local.command.words
        is_clone = words.startswith("clone")
        self._words = words.replace("copy", PLACE) if is_clone else f"{words} --ledger {PLACE}"

    def reset(self):
        restore(self._local.root, self._local.start)
        files = image_of(self._local.place) if self._local.place.exists() else {}
        self._bucket.files = {name: data for name, data in files.items() if data is not None}
        self._bucket.requests.clear()

    def run(self, fault=lambda request, since: False, at=0, seed=0):
        numbers = count(-at)
        self._bucket.intercept = lambda request: fault(request, next(numbers))
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("os.urandom", random.Random(seed).randbytes)
            return self._local.lab.cli("--json", *self._words.split())

    def image(self):
        """The machine as it stands, with the bucket's files where the local ledger was."""
        image = {
            n: d for n, d in image_of(self._local.root).items() if not n.startswith(self._prefix)
        }
        for name, data in self._bucket.files.items():
            if not is_temporary(name):
                path = PurePosixPath(self._prefix, name)
                image.update(dict.fromkeys(map(str, path.parents[:-1])), **{str(path): data})
        return image


@pytest.mark.parametrize("name", THOROUGH if EFFORT > 1 else QUICK)
def test_a_failed_request_or_a_lost_reply_loses_and_repeats_nothing(name, tmp_path, monkeypatch):
    local = Trial(COMMANDS[name], tmp_path, monkeypatch)
    monkeypatch.setattr(s3_queue, "ABANDONED_SECONDS", 0)
    with serve_bucket(monkeypatch) as bucket:
        trial = BucketTrial(local, bucket)
        trial.reset()
        assert trial.run().code == 0
        for at, (method, key, _) in enumerate(list(bucket.requests)):
            writes = method in ("PUT", "DELETE")
            changes_ledger = writes and not is_temporary(key)
            if EFFORT > 1 or (name == "append_outcome" and changes_ledger):
                faults = [refuse, lose_the_reply, lose_the_reply_and_all_access]
            elif name == "append_outcome":
                faults = [lose_the_reply if writes else refuse]
            else:
                faults = [lose_the_reply_and_all_access] if changes_ledger else []
            for fault in faults:
                trial.reset()
                done = trial.run(fault, at)
                where = f"{fault.__name__} at {method} {key}: {done.out}"
                assert done.code == 0 or fault is not lose_the_reply, where
                assert done.code == 0 or (done.code == 3 and "denied" in done.out), where
                left = trial.image()
                if done.code:
                    assert trial.run(seed=1).code == 0 or local.command.once, where
                finished = trial.image()
                local.check([left], acknowledged=not done.code)
                local.check([finished], acknowledged=True)
                restore(local.root, finished)
                assert len(local.entries()[0]) == len(local.after), where
