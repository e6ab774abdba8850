"""A warning and its answer belong to one verb, and a "no" says truly what was written."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from idkmesh_ledger import Console, InputError
from support.lab import files_of, rows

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
