"""A warning and its answer belong to one verb, and a "no" says truly what was written."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from threading import Barrier, Thread

import pytest
from cryptography.hazmat.primitives import serialization as forms
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from idkmesh_ledger import Console, InputError, Receipt, new_key
from idkmesh_ledger.ledger.write.signers import load_signer
from support.corpus import REPOSITORY
from support.lab import ANSWERS, files_of, rows

TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3


class Asked(Console):
    def __init__(self, *answers):
        self.answers, self.heard = list(answers), []

    def warn(self, message):
        self.heard.append(message)

    def confirm(self, question):
        return self.answers.pop(0)


def leaking(item):
    return {"item": item, "arm": "A", "answer": f"{TOKEN[:-2]}{item}"}


def stored(lab):
    return b"".join(files_of(lab.place).values())


@pytest.mark.parametrize("answers", [(False, False, False), (True, False, True)])
def test_each_leak_in_a_run_is_asked_about(lab, answers):
    lab.freeze()
    console = Asked(*answers)
    with lab.open(console=console) as ledger, ledger.run("quiz") as run:
        for item, answer in zip(("q1", "q2", "q3"), answers, strict=True):
            if answer:
                assert len(run.record(leaking(item)).warnings) == 1
            else:
                with pytest.raises(InputError, match="The run itself is on the record"):
                    run.record(leaking(item))
            assert (leaking(item)["answer"].encode() in stored(lab)) == answer
        assert run.record(rows("B")).warnings == []
    assert (console.answers, len(console.heard)) == ([], 3)


def test_a_no_to_a_collected_file_stores_none_of_it_and_does_not_deny_the_run(lab):
    lab.freeze()
    with (
        lab.open(console=Asked(False)) as ledger,
        pytest.raises(InputError, match="The run itself is on the record"),
        ledger.run("quiz", collect=lab.folder / "out.jsonl"),
    ):
        lab.write("out.jsonl", [leaking("q1")])
    assert TOKEN[:-2].encode() not in stored(lab)
    assert lab.claim()["coverage"]["failed_runs"] == 1


def test_threads_hear_only_their_own_warnings(lab):
    lab.freeze()
    both_asked = Barrier(2, timeout=30)

    class Waiting(Console):
        def confirm(self, question):
            both_asked.wait()
            return True

    with lab.open(console=Waiting()) as ledger, ThreadPoolExecutor(3) as pool:
        leaks = [pool.submit(ledger.record, "quiz", leaking(item)) for item in ("q1", "q2")]
        clean = pool.submit(ledger.record, "quiz", rows("B"))
        assert [len(each.result().warnings) for each in (*leaks, clean)] == [1, 1, 0]


class Meddling(Console):
    """Before it answers, another thread must get a commit through the same open ledger."""

    asked = 0

    def meddle(self):
        self.asked += 1
        thread = Thread(target=self.ledger.add_key, args=(self.key, "runner"), daemon=True)
        thread.start()
        thread.join(30)
        assert not thread.is_alive()

    def confirm(self, question):
        self.meddle()
        return self.answer

    def passphrase(self):
        self.meddle()
        return "sesame"


@pytest.mark.parametrize("answer", [True, False])
def test_a_question_that_comes_up_in_a_commit_is_asked_with_no_lock_held(lab, answer):
    secret = Ed25519PrivateKey.generate().private_bytes(
        forms.Encoding.PEM,
        forms.PrivateFormat.OpenSSH,
        forms.PrivateFormat.OpenSSH.encryption_builder().kdf_rounds(1).build(b"sesame"),
    )
    lab.freeze()
    console = Meddling()
    console.answer, console.key = answer, new_key(lab.folder / "other.key")
    with lab.open(console=console) as console.ledger:
        session = console.ledger._begin()

        def build(batch):
            batch.add("disclosure", {"cohort": "quiz", "text": "a verb that asks late"})
            load_signer(secret.decode(), console.passphrase)
            session.caution(["one thing"])
            session.caution(["another"])
            return Receipt()

        with nullcontext() if answer else pytest.raises(InputError, match="stopped"):
            assert session.commit(build).warnings == ["one thing", "another"]
        assert len(list(console.ledger.log(kind="disclosure"))) == answer
    assert console.asked == (3 if answer else 2)


def test_every_question_goes_through_the_one_place_that_waits_for_the_locks():
    sources = [path for name in ("idkmesh", "ledger") for path in (REPOSITORY / name).rglob("*.py")]
    asking = re.compile(r"\.(confirm|passphrase)\(")
    found = {p.name for p in sources if asking.search(p.read_text("utf-8"))}
    # `export` takes no lock, and `serve` only passes on a question of its session.
    assert found == {"session.py", "copying.py", "serving.py"}


def errored(arm, *items):
    return [{"item": item, "arm": arm, "error": "HTTP 429"} for item in items]


@pytest.mark.parametrize(("failing", "decides"), [(["q3", "q4"], False), (["q1", "q2"], True)])
def test_a_verdict_asks_before_it_ends_the_retries(lab, failing, decides):
    lab.freeze(retries=1)
    others = [item for item in ANSWERS if item not in failing]
    lab.record(rows("A", ("q1", "q2"), others) + errored("A", *failing) + rows("B"))
    before, console = stored(lab), Asked(False, True)
    with lab.open(console=console) as ledger:
        with pytest.raises(InputError, match="nothing was written"):
            ledger.verdict("quiz")
        assert stored(lab) == before
        (warning,) = ledger.verdict("quiz").warnings
        assert "2 errors with tries left" in warning
        assert ("errors-decide" in warning) == decides
        assert ledger.verdict("quiz").warnings == []


def test_so_does_a_reveal_and_then_the_verdict_has_none_to_end(lab):
    lab.freeze(retries=1, sealed=["key.json"])
    lab.record(rows("A", items=("q1", "q2", "q3")) + errored("A", "q4") + rows("B"))
    (warning,) = lab.ok("append", "reveal", "quiz")["warnings"]
    assert "1 error with tries left" in warning
    assert lab.ok("verdict", "quiz")["warnings"] == []
