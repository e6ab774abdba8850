"""Stores generated histories, and puts their questions to whichever release is installed.

It knows a ledger's files as docs/spec/format.md has them, and the product only by its commands.
"""

import json
import lzma
import zipfile
from contextlib import chdir
from functools import cache
from pathlib import Path
from typing import NamedTuple

import msgpack
from blake3 import blake3
from released.calling import call

SEGMENT = 8  # entries in each file of the log
POLICY = "witness.policy"
_GIT_FILES = {
    ".gitattributes": b"* -text -ident -filter -working-tree-encoding -merge\n",
    ".gitignore": b"!*\n",
}


class Question(NamedTuple):
    size: int  # it is asked of this many entries of the history
    refused: bytes | None  # an entry that follows them, and that the release refused
    ask: str
    exit: int | None = None
    answer: str | None = None  # JSON


class History(NamedTuple):
    seed: int
    entries: list[bytes]
    objects: list[bytes]
    redacted: list[str]  # digests of the objects that the whole history no longer holds
    checkpoint: bytes
    first_checkpoint: bytes  # of the genesis alone, and so good for any part of the history
    policy: str
    questions: list[Question]


def save(histories, file):
    Path(file).write_bytes(lzma.compress(msgpack.packb(histories), preset=9))


def load(file):
    stored = msgpack.unpackb(lzma.decompress(Path(file).read_bytes()))
    return [History(*fields, [Question(*q) for q in questions]) for *fields, questions in stored]


@cache
def recorded():
    """Release 2's histories, by seed."""
    file = Path(__file__).parent / "release_2" / "histories.xz"
    return {history.seed: history for history in load(file)}


def answers_to(history, folder):
    """Yields each question, with the exit code and the JSON that it gets now."""
    folder = Path(folder)
    (folder / POLICY).write_bytes(history.policy.encode())
    for question in history.questions:
        files = files_of(history, question)
        # A zip is quicker to write. In a folder that grows, `status` must catch its index up.
        write, place = _write_zip, "ledger.zip"
        if question.ask.startswith("status"):
            write, place = write_folder, "ledger"
        write(folder / place, files)
        with chdir(folder):
            code, output = call([*question.ask.split(), "--json", "--ledger", place])
        yield question, code, json.loads(output)


def described(history, question):
    """Says which question this is, for a failure's message."""
    text = f"history {history.seed}, `{question.ask}` on {question.size} entries"
    if question.refused:
        entry = payload_of(question.refused)
        text += f" and then a refused {entry['kind']} entry {entry['body']}"
    return text


def payload_of(entry):
    return msgpack.unpackb(entry[:-64])


def files_of(history, question):
    """The ledger that a question is asked of, as each file's content by its name."""
    entries = history.entries[: question.size]
    is_whole = entries == history.entries and not question.refused
    if question.refused:
        entries.append(question.refused)
    files = {"checkpoint": history.checkpoint if is_whole else history.first_checkpoint}
    for first in range(0, len(entries), SEGMENT):
        framed = [len(entry).to_bytes(2) + entry for entry in entries[first : first + SEGMENT]]
        files[f"log/{first // 1000:09}/{first:012}.seg"] = b"".join(framed)
    for content in history.objects:
        digits = blake3(content).hexdigest()
        if not (is_whole and f"b3:{digits}" in history.redacted):
            files[f"objects/{digits[:2]}/{digits[2:]}"] = content
    return files | _GIT_FILES


def write_folder(place, files):
    for name, content in files.items():
        path = place / name
        if name == "checkpoint" or not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)


def _write_zip(place, files):
    with zipfile.ZipFile(place, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
