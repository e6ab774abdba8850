"""The user's own `git`, run on a bare repository of ours.

The user's settings decide how a remote is reached. They have no say in what is stored: only
plumbing is used, on a repository with no work tree, index or hook.
"""

import os
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple
from urllib.parse import quote

from idkmesh_ledger.messages import visible, without_logins
from idkmesh_ledger.store.errors import UnavailableError
from idkmesh_ledger.store.git_address import GitAddress
from idkmesh_ledger.store.reading import CHUNK_SIZE

REMOTE = "idkmesh-ledger-place"
MAX_TRANSFER_SECONDS = 1800.0
MAX_QUESTION_SECONDS = 60.0
_MAX_QUOTED = 600  # characters of what git said

# Git's other variables name a repository, as in a hook, or make it log what it sends.
_HEEDED_VARIABLES = (
    *("GIT_SSH", "GIT_SSL_", "GIT_HTTP_", "GIT_PROXY_", "GIT_ASKPASS", "GIT_TERMINAL_PROMPT"),
    *("GIT_CONFIG_COUNT", "GIT_CONFIG_KEY_", "GIT_CONFIG_VALUE_", "GIT_CONFIG_GLOBAL"),
    *("GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH", "GIT_ALLOW_PROTOCOL"),
)
_SETTINGS = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "protocol.ext.allow": "never",
    "gc.auto": "0",  # other processes share the repository, and hold commits that no ref names
    "maintenance.auto": "false",
    "fetch.writeCommitGraph": "false",
    "fetch.recurseSubmodules": "false",
    "push.recurseSubmodules": "no",
    "push.followTags": "false",
    "push.gpgSign": "false",
    "push.pushOption": "",
    "push.negotiate": "false",
    "http.lowSpeedLimit": "1",
    "http.lowSpeedTime": "60",
}
# A password goes by the environment: a command line is public, and the user's helper would keep it.
_LOGIN_HELPER = (
    r'!f() { printf "username=%s\n" "$IDKMESH_GIT_USER"; '
    r'printf "password=%s\n" "$IDKMESH_GIT_PASSWORD"; }; f'
)
# A remote on this machine: sync what it accepts, and never update a work tree.
_LOCAL_RECEIVER = "git -c core.fsync=all -c receive.denyCurrentBranch=refuse receive-pack"


class Answer(NamedTuple):
    """How a git command ended."""

    code: int | None  # None if it ran out of time
    output: bytes
    complaint: str  # fit to be shown


def _environment(address: GitAddress) -> dict[str, str]:
    environment = {"GIT_TERMINAL_PROMPT": "0"}  # it would ask again for each request
    for name, value in os.environ.items():
        if name.startswith(_HEEDED_VARIABLES) or not name.startswith(("GIT_", "IDKMESH_")):
            environment[name] = value
    url, settings = address.url, dict(_SETTINGS)
    if address.password is not None:
        environment["IDKMESH_GIT_USER"] = address.user
        environment["IDKMESH_GIT_PASSWORD"] = address.password
        host = url.split("/")[2]
        settings["credential.helper"] = ""
        settings[f"credential.https://{host}.helper"] = _LOGIN_HELPER
    elif address.user:
        url = url.replace("://", f"://{quote(address.user, safe='')}@", 1)
    settings[f"remote.{REMOTE}.url"] = url
    if url.startswith("file://"):
        settings[f"remote.{REMOTE}.receivepack"] = _LOCAL_RECEIVER
    given = environment.get("GIT_CONFIG_COUNT", "")
    first = int(given) if given.isdecimal() else 0
    for number, (key, value) in enumerate(settings.items(), first):
        environment[f"GIT_CONFIG_KEY_{number}"] = key
        environment[f"GIT_CONFIG_VALUE_{number}"] = value
    environment["GIT_CONFIG_COUNT"] = str(first + len(settings))
    return environment


class Git:
    """Runs git in `folder`, where the remote `REMOTE` stands for the address."""

    def __init__(self, folder: Path, address: GitAddress) -> None:
        self._folder, self._address = folder, address
        self._command = ["git", f"--git-dir={folder}"]
        self._environment = _environment(address)
        self._reader: subprocess.Popen[bytes] | None = None
        self._reading = threading.Lock()

    @contextmanager
    def locally(self) -> Iterator[None]:
        """Turn a failure of this machine into UnavailableError."""
        try:
            yield
        except OSError as error:
            if error.filename == "git":
                cause = f"cannot run git: {error.strerror}. Install git 2.31 or later"
            else:
                cause = f"{error.strerror or error}. Make room in TMPDIR and in {self._folder}"
            raise UnavailableError(f"cannot use {self._address.place}: {cause}.") from None

    def ask(self, *words: str, given: IO[bytes] | None = None, seconds: float = 0) -> Answer:
        """Run one command to its end, with the file `given` as its input."""
        # Files and not pipes, which an ssh that stays behind would hold open.
        with self.locally(), tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
            seconds = seconds or MAX_TRANSFER_SECONDS
            if given:
                given.flush()
                os.lseek(given.fileno(), 0, os.SEEK_SET)
            try:
                code = subprocess.run(
                    [*self._command, *words],
                    stdin=given or subprocess.DEVNULL,
                    stdout=out,
                    stderr=err,
                    env=self._environment,
                    timeout=seconds,
                    check=False,
                ).returncode
            except subprocess.TimeoutExpired:
                return Answer(None, b"", f"git {words[0]} did not end within {seconds:g} seconds")
            out.seek(0)
            err.seek(0)
            return Answer(code, out.read(), self._quoted(words[0], err.read(CHUNK_SIZE)))

    def output(self, *words: str, given: IO[bytes] | None = None) -> bytes:
        """The output of a command that needs no remote. UnavailableError if it fails."""
        answer = self.ask(*words, given=given)
        if answer.code != 0:
            raise self._damaged_copy(answer.complaint)
        return answer.output

    def copy_blob(self, blob: str, target: IO[bytes]) -> None:
        """Write a file's content to `target`. One process serves all such requests."""
        with self._reading, self.locally():
            try:
                self._copy_blob(blob, target)
            except BaseException:
                self.close()  # the rest of this answer would be taken for the next
                raise

    def _copy_blob(self, blob: str, target: IO[bytes]) -> None:
        if self._reader is None or self._reader.poll() is not None:
            self.close()
            self._reader = subprocess.Popen(
                [*self._command, "cat-file", "--batch"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=self._environment,
                start_new_session=True,  # a run records its end after Ctrl-C
            )
        questions, answers = self._reader.stdin, self._reader.stdout
        assert questions and answers
        questions.write(f"{blob}\n".encode())
        questions.flush()
        header = answers.readline().split()
        if header[1:2] != [b"blob"]:
            raise self._damaged_copy(f"git lacks the file {blob}")
        left = int(header[2])
        while left and (chunk := answers.read(min(left, CHUNK_SIZE))):
            target.write(chunk)
            left -= len(chunk)
        if answers.read(1) != b"\n":
            raise self._damaged_copy(f"git cannot read the file {blob} to its end")

    def close(self) -> None:
        """End the process that serves `copy_blob`."""
        reader, self._reader = self._reader, None
        if reader:
            with suppress(OSError), reader:
                reader.kill()

    def _quoted(self, verb: str, said: bytes) -> str:
        text = without_logins(said.decode(errors="replace"))
        if secret := self._address.secret:
            text = text.replace(secret, "***").replace(quote(secret, safe=""), "***")
        lines = [line for line in text.splitlines() if not line.startswith("hint:")]
        words = " ".join(" ".join(lines).replace(REMOTE, self._address.url).split())
        return f'git {verb} says "{visible(words[:_MAX_QUOTED])}"'

    def _damaged_copy(self, cause: str) -> UnavailableError:
        return UnavailableError(
            f"cannot use this machine's copy of {self._address.place}: {cause}. "
            f"Delete {self._folder}, which is fetched again."
        )
