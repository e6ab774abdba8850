import pytest

from idkmesh_ledger.ledger.format.checkpoint import Checkpoint, parse_checkpoint

ROOT = "A" * 43 + "="


@pytest.mark.parametrize("size", [0, 7, 2**64 - 1])
def test_a_checkpoint_reads_back_as_written(size):
    checkpoint = Checkpoint("log.example/a", size, bytes(32))
    assert checkpoint.text == f"log.example/a\n{size}\n{ROOT}\n"
    assert parse_checkpoint(checkpoint.text) == checkpoint


@pytest.mark.parametrize(
    "size", ["", "07", "+7", "-1", "7 ", "1_0", "\u0667", str(2**64), "9" * 5000], ids=len
)
def test_a_size_has_one_spelling(size):
    with pytest.raises(ValueError, match="size"):
        parse_checkpoint(f"a\n{size}\n{ROOT}\n")


@pytest.mark.parametrize("root", ["", "AAAA", ROOT[:-1], ROOT + "=", "A" * 42 + "B=", "é" + ROOT])
def test_a_root_has_one_spelling(root):
    with pytest.raises(ValueError, match="root"):
        parse_checkpoint(f"a\n7\n{root}\n")


@pytest.mark.parametrize("text", ["", f"a\n7\n{ROOT}", f"\n7\n{ROOT}\n", f"a\n7\n{ROOT}\nmore\n"])
def test_a_checkpoint_is_exactly_three_lines(text):
    with pytest.raises(ValueError, match="origin"):
        parse_checkpoint(text)
