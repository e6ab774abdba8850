import subprocess
import sys
from contextlib import suppress

import pytest
from cryptography.hazmat.primitives import serialization as forms
from cryptography.hazmat.primitives.asymmetric import ec

from idkmesh_ledger.ledger.format.public_keys import fingerprint, format_public, parse_public
from idkmesh_ledger.ledger.format.signatures import verify_signature
from idkmesh_ledger.ledger.format.textfields import from_base64, to_base64
from idkmesh_ledger.ledger.write.signers import MAX_KEY_FILE_BYTES, generate_private, load_signer
from idkmesh_ledger.store.errors import InputError
from support.trees import flipped_bits

TEXT = generate_private().decode()
BEGIN, *BODY, END = TEXT.splitlines()
KEY = forms.load_ssh_private_key(TEXT.encode(), None)
PUBLIC = KEY.public_key().public_bytes_raw()


def private_text(key, form=forms.PrivateFormat.OpenSSH, passphrase=None):
    encryption = forms.NoEncryption()
    if passphrase:
        encryption = form.encryption_builder().kdf_rounds(1).build(passphrase.encode())
    return key.private_bytes(forms.Encoding.PEM, form, encryption).decode()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_key_file_signs_however_it_was_saved(home, encoding):
    (home / "key").write_text(TEXT, encoding, newline="\r\n")
    for source in home / "key", str(home / "key"), "~/key":
        assert verify_signature(PUBLIC, b"m", load_signer(source).sign(b"m"))


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\\n", "\\r\\n", " "])
def test_a_key_given_as_text_survives_changed_line_ends(line_end):
    assert load_signer(TEXT.replace("\n", line_end)).public == PUBLIC


@pytest.mark.parametrize(
    "source",
    [
        TEXT[:200],
        TEXT[20:],
        "".join(BODY),
        "\n".join(BODY[1:]),
        to_base64(TEXT.encode()),
        TEXT.replace(BODY[2], BODY[2][1:]),
        private_text(KEY, forms.PrivateFormat.PKCS8),
        private_text(ec.generate_private_key(ec.SECP256R1())),
    ],
    ids=["cut", "headless", "body", "lines", "encoded", "damaged", "pkcs8", "ecdsa"],
)
def test_unusable_key_text_is_refused_and_never_echoed(source):
    with pytest.raises(InputError) as refusal:
        load_signer(source)
    assert not any(source[at : at + 16] in str(refusal.value) for at in range(len(source) - 16))


def test_a_damaged_key_never_signs_as_someone_else():
    for data in flipped_bits(from_base64("".join(BODY), "the key")):
        with suppress(InputError):
            signer = load_signer(f"{BEGIN}\n{to_base64(data)}\n{END}")
            assert signer.public == PUBLIC


@pytest.mark.parametrize(
    "content", [None, b"", b"\xff\xfe\0", b"a" * (MAX_KEY_FILE_BYTES + 1)], ids=range(4)
)
def test_a_file_that_is_no_key_is_named(tmp_path, content):
    if content is not None:
        (tmp_path / "deploy").write_bytes(content)
    with pytest.raises(InputError, match="deploy"):
        load_signer(tmp_path / "deploy")


def test_a_passphrase_comes_from_the_environment_before_the_prompt(monkeypatch):
    locked = private_text(KEY, passphrase="sésame")
    assert load_signer(locked, lambda: "sésame").public == PUBLIC
    with pytest.raises(InputError, match="needs a passphrase"):
        load_signer(locked)
    with pytest.raises(InputError, match="passphrase is wrong"):
        load_signer(locked, lambda: "other")
    monkeypatch.setenv("IDKMESH_KEY_PASSPHRASE", "sésame")
    assert load_signer(locked, lambda: "other").public == PUBLIC
    assert load_signer(TEXT).public == PUBLIC


def test_a_public_key_without_an_agent_names_the_remedy():
    with pytest.raises(InputError, match="ssh-add"):
        load_signer(format_public(PUBLIC))


def test_a_public_key_reads_back_with_or_without_a_comment():
    line = KEY.public_key().public_bytes(forms.Encoding.OpenSSH, forms.PublicFormat.OpenSSH)
    assert format_public(PUBLIC) == line.decode()
    assert parse_public(line.decode()) == PUBLIC
    assert parse_public(f"\ufeff{line.decode()} my laptop\r\n") == PUBLIC


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not an Ed25519"),
        ("ssh-rsa AAAA", "not an Ed25519"),
        ("ssh-ed25519 AAAA", "damaged"),
        ("ssh-ed25519 !", "base64"),
        (format_public(PUBLIC) + "AAAA", "trailing"),
        (format_public(b"\x01" + bytes(31)), "weak"),
        (f"{format_public(PUBLIC)}\n" * 2, "several"),
        (TEXT, "private key"),
    ],
    ids=range(8),
)
def test_anything_but_one_sound_public_key_is_refused(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse_public(text)


def test_reading_public_keys_does_not_load_cryptography():
    code = (
        "import sys, idkmesh_ledger.ledger.format.public_keys as keys; "
        "keys.parse_public(sys.argv[1]); "
        "print('cryptography' in sys.modules)"
    )
    command = [sys.executable, "-c", code, format_public(PUBLIC)]
    assert subprocess.check_output(command, text=True).strip() == "False"


@pytest.mark.interop
def test_ssh_keygen_reads_our_keys(tmp_path):
    file = tmp_path / "key"
    file.write_text(TEXT)
    file.chmod(0o600)
    line = subprocess.check_output(["ssh-keygen", "-yf", file], text=True)
    assert parse_public(line) == PUBLIC
    listed = subprocess.check_output(["ssh-keygen", "-lf", "-"], input=line, text=True)
    assert listed.split()[1] == fingerprint(PUBLIC)


@pytest.mark.interop
@pytest.mark.parametrize("cipher", ["aes256-ctr", "aes256-gcm@openssh.com"])
def test_we_read_the_keys_of_ssh_keygen(tmp_path, cipher):
    file = tmp_path / "key"
    options = ["-q", "-t", "ed25519", "-a", "1", "-Z", cipher, "-N", "sesame", "-f", file]
    subprocess.run(["ssh-keygen", *options], check=True)
    public = parse_public((tmp_path / "key.pub").read_text())
    assert load_signer(file, lambda: "sesame").public == public
    with pytest.raises(InputError, match="passphrase is wrong"):
        load_signer(file, lambda: "other")


@pytest.mark.interop
@pytest.mark.parametrize("cipher", ["aes128-ctr", "3des-cbc", "chacha20-poly1305@openssh.com"])
def test_a_cipher_that_cannot_be_opened_names_a_remedy_that_works(tmp_path, cipher):
    file = tmp_path / "key"
    keygen = ["ssh-keygen", "-q", "-a", "1", "-N", "sesame", "-f", file]
    subprocess.run([*keygen, "-t", "ed25519", "-Z", cipher], check=True)
    with pytest.raises(InputError, match=f"{cipher}.*ssh-keygen -p -Z aes256-ctr"):
        load_signer(file, lambda: pytest.fail("no passphrase would help"))
    for usable in ("aes256-ctr", "aes256-cbc", "aes256-gcm@openssh.com"):
        subprocess.run([*keygen, "-p", "-P", "sesame", "-Z", usable], check=True)
        public = parse_public((tmp_path / "key.pub").read_text())
        assert load_signer(file, lambda: "sesame").public == public
