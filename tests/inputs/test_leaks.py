"""The shapes that the leak check knows, and the files that it can see into."""

import bz2
import gzip
import io
import json
import lzma
import tarfile
import tracemalloc
import zipfile
from xml.sax.saxutils import quoteattr

import polars
import pytest
import zstandard
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from hypothesis import given
from hypothesis import strategies as st

from idkmesh_ledger.advice import passages
from idkmesh_ledger.advice.leak_check import LeakCheck
from idkmesh_ledger.readers import archive
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.store.objects import Blob
from support.corpus import corpus

MADE_UP = "a1B2c3D4" * 5
PREFIXES = ["sk-", "sk-ant-api03-", "ghp_", "hf_", "xoxb-", "Bearer ", "MY_API_KEY=", '"apiKey": "']


def find_leaks(data, name):
    return LeakCheck().in_file(Blob.of_bytes(data), name)


def zipped(content, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as file:
        file.writestr("a.json", content)
    return out.getvalue()


@pytest.mark.parametrize(
    "secret",
    [
        *(prefix + MADE_UP for prefix in PREFIXES),
        "AKIA" + "B2C3" * 4,
        "postgres://app:a1B2c3@db.invalid/x",
        "/home/a1B2c3/run",
        "file:///Users/a1B2c3/run",
        "C:\\Users\\a1B2c3\\run",
    ],
)
def test_a_secret_is_found_with_its_line_and_never_repeated(secret):
    text = f"first\n{secret}\n"
    escaped = "first\n" + json.dumps(text)
    for data in (text.encode(), text.encode("utf-16"), escaped.encode(), zipped(text)):
        [warning] = find_leaks(data, "log")
        assert "line 2" in warning
        assert "B2" not in warning


@pytest.mark.parametrize(
    "text",
    [
        "task-" + MADE_UP,
        "sk-learn-is-a-library-for-machine-learning",
        "OPENAI_API_KEY=sk-" + "x" * 40,
        'api_key = os.environ.get("OPENAI_API_KEY")',
        "hf_hub_download_with_a_rather_long_name",
        "https://site.invalid/home/news",
        "/home/runner/build/project",
        "postgres://user:password@db.invalid",
        "docker://ubuntu:22.04@sha256:0a1b2c",
        "-----BEGIN PRIVATE KEY----- opens such a file",
    ],
)
def test_a_lookalike_raises_no_alarm(text):
    assert find_leaks(f"first\n{text}".encode(), "log") == []


def test_real_harness_files_raise_no_alarm():
    files = [path for path in corpus("harnesses").rglob("*") if path.is_file()]
    assert files
    assert [each for path in files for each in find_leaks(path.read_bytes(), path.name)] == []


@pytest.mark.parametrize("form", ["OpenSSH", "PKCS8"])
def test_a_private_key_is_told_from_a_public_one(form):
    key, pem = Ed25519PrivateKey.generate(), serialization.Encoding.PEM
    form = getattr(serialization.PrivateFormat, form)
    private = key.private_bytes(pem, form, serialization.NoEncryption())
    text = private.decode()
    with pytest.raises(InputError, match="is a private key"):
        find_leaks(private, "file")
    quoted = [json.dumps(value).encode() for value in (text, text.splitlines(keepends=True))]
    for data in (b"key:\n" + private, text.encode("utf-16"), zipped(private), *quoted):
        assert "a private key" in find_leaks(data, "file")[0]
    public = key.public_key().public_bytes(pem, serialization.PublicFormat.SubjectPublicKeyInfo)
    assert find_leaks(public, "file") == []


@given(st.characters(exclude_categories=["Cs"]), st.integers(0, 4), st.booleans())
def test_json_within_json_hides_nothing(before, depth, ascii_only):
    def warnings(text):
        for _ in range(depth):
            text = json.dumps([text], ensure_ascii=ascii_only)
        in_memory = LeakCheck().in_rows([{"deep": [[text]]}], "rows")
        return len(find_leaks(b"log: " + text.encode(), "log")), len(in_memory)

    starts_a_word = not (before.isascii() and before.isalnum())
    assert warnings(f"{before}sk-{MADE_UP}") == ((1, 1) if starts_a_word else (0, 0))
    assert warnings(f'{before} "api_key": "{MADE_UP}"') == (1, 1)
    assert warnings(f"{before} C:\\Users\\ada") == (1, 1)
    assert warnings(f"{before}sk-{'x' * 40}") == (0, 0)


def tarred(text):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as file:
        member = tarfile.TarInfo("a")  # with so short a name, it begins as UTF-32 does
        member.size = len(text)
        file.addfile(member, io.BytesIO(text.encode()))
    return out.getvalue()


def parquet(cell="", metadata=None):
    out = io.BytesIO()
    polars.DataFrame({"cell": [[{"deep": cell}]]}).write_parquet(out, metadata=metadata)
    return out.getvalue()


DISGUISES = {
    "every letter escaped": lambda text: "".join(f"\\u{ord(c):04x}" for c in text).encode(),
    "slashes escaped": lambda text: json.dumps(text).replace("/", "\\/").encode(),
    "a CSV cell": lambda text: ('1,"' + text.replace('"', '""') + '"').encode(),
    "XML": lambda text: f"<a b={quoteattr(text + chr(39))}/>".encode(),
    "UTF-16 with no mark": lambda text: text.encode("utf-16-be"),
    "UTF-32": lambda text: text.encode("utf-32"),
    "UTF-16 in gzip": lambda text: gzip.compress(text.encode("utf-16")),
    "tar": tarred,
    "tar in gzip": lambda text: gzip.compress(tarred(text)),
    "zstd in gzip in zip": lambda text: zipped(gzip.compress(zstandard.compress(text.encode()))),
    "a nested cell of Parquet": parquet,
    "Parquet's metadata": lambda text: parquet(metadata={"made": text}),
}


@pytest.mark.parametrize("disguise", DISGUISES)
def test_a_secret_is_found_in_whatever_a_file_decodes_to(disguise):
    setting, home = find_leaks(DISGUISES[disguise](f'{{"api_key": "{MADE_UP}"}} /home/ada/'), "f")
    assert {"a secret setting", "a home path"} == {
        warning.split("looks like ")[1].split(",")[0] for warning in (setting, home)
    }
    assert find_leaks(DISGUISES[disguise]('{"api_key": "unset"} /home/runner/'), "f") == []


def test_a_leak_is_found_on_its_line_wherever_the_file_is_cut(monkeypatch):
    monkeypatch.setattr(passages, "PASSAGE_BYTES", 190)
    monkeypatch.setattr(passages, "OVERLAP_BYTES", 60)
    for line in range(1, 60):
        before, after = b"nothing here\n" * (line - 1), b"nor here\n" * 30
        (warning,) = find_leaks(before + b"at /home/ada/run\n" + after, "r.csv")
        assert warning.startswith(f"r.csv, line {line}:")
    for length in range(400):
        before, after = b"," * length, b"," * 400
        assert len(find_leaks(before + f"Bearer {MADE_UP}".encode() + after, "r.csv")) == 1
        assert find_leaks(before + f"task-{MADE_UP},/home/runner".encode() + after, "r.csv") == []


def test_a_long_file_of_one_line_is_searched_to_its_end_in_little_memory(tmp_path):
    with (tmp_path / "long").open("wb") as file:
        file.writelines(b"." * 2**20 for _ in range(70))
        file.write(f"sk-{MADE_UP}".encode())
    blob = Blob.of_file(tmp_path / "long")
    tracemalloc.start()
    try:
        (warning,) = LeakCheck().in_file(blob, "long")
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert "an API key" in warning
    assert peak < 20 * 2**20


def test_the_rest_of_a_file_past_the_limit_is_said_to_be_unchecked(monkeypatch):
    monkeypatch.setattr(passages, "MAX_FILE_BYTES", 2**20)
    start = f"sk-{MADE_UP} ".encode().ljust(2**20)
    assert len(find_leaks(start, "weights")) == 1
    found, unchecked = find_leaks(start + b"more", "weights")
    assert "an API key" in found
    assert "not checked in full" in unchecked


def many_times(content, count):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as file:
        for number in range(count):
            file.writestr(str(number), content)
    return zstandard.compress(out.getvalue())


UNOPENED = {
    "a bomb": lambda: zstandard.compress(bytes(2**26)),
    "many small bombs": lambda: many_times(zstandard.compress(b"." * 2**23), 5000),
    "many Parquet files": lambda: many_times(parquet(), 5000),
    "five layers": lambda: zipped(zipped(zipped(zipped(zipped("text"))))),
    "gzip cut short": lambda: gzip.compress(b"text")[:-9],
    "Parquet cut short": lambda: parquet()[:-9],
    "xz": lambda: lzma.compress(b"text"),
    "bzip2": lambda: bz2.compress(b"text"),
}


@pytest.mark.parametrize("kind", UNOPENED)
def test_what_cannot_be_unpacked_within_bounds_is_said_to_be_unchecked(kind):
    (warning,) = find_leaks(UNOPENED[kind](), "packed")
    assert warning.startswith("packed was not checked in full")


def test_a_zip_that_cannot_be_read_is_said_to_be_unchecked():
    assert "not checked" in find_leaks(zipped("text")[:-9], "a.eval")[0]


def test_a_zip_that_unpacks_to_too_much_is_refused(monkeypatch):
    monkeypatch.setattr(archive, "FREE_BYTES", 0)
    with pytest.raises(InputError, match="unpacks to too much"):
        archive.Archive(zipped(b"0" * 2_000_000), "a.eval")


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_no_flipped_byte_of_a_zip_gives_other_content(method):
    whole = zipped(b"content " * 4, method)
    for at in range(len(whole)):
        try:
            opened = archive.Archive(whole[:at] + bytes([whole[at] ^ 0xFF]) + whole[at + 1 :], "a")
            contents = set(map(opened.read, opened.members))
        except InputError:
            continue
        assert contents <= {b"content " * 4}
