import io
import json
import zipfile

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from idkmesh_ledger.advice.leaks import find_leaks
from idkmesh_ledger.readers import archive
from idkmesh_ledger.store.errors import InputError
from support.corpus import corpus

MADE_UP = "a1B2c3D4" * 5
PREFIXES = ["sk-", "sk-ant-api03-", "ghp_", "hf_", "xoxb-", "Bearer ", "MY_API_KEY=", '"apiKey": "']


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
        "-----BEGIN PRIVATE KEY----- opens such a file",
    ],
)
def test_a_lookalike_raises_no_alarm(text):
    assert find_leaks(text.encode(), "log") == []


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
    for data in (private, text.encode("utf-16"), json.dumps(text).encode(), zipped(private)):
        assert "a private key" in find_leaks(data, "file")[0]
    public = key.public_key().public_bytes(pem, serialization.PublicFormat.SubjectPublicKeyInfo)
    assert find_leaks(public, "file") == []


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
