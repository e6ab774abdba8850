"""Past a limit the refusal is clear; within the limits a small ledger is cheap to verify.

Each command runs in a process of its own, under a cap on memory and on processor time.
"""

import re
import sys
import zipfile
from pathlib import Path

import pytest

from idkmesh_ledger.ledger.format.encoding import pack
from idkmesh_ledger.ledger.format.segments import segment_name
from idkmesh_ledger.store.objects import object_name
from support.forgery import Forger
from support.lab import rows

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS")

ROOT = Path(__file__).parents[2]
MEMORY_BYTES, PROCESSOR_SECONDS = 768 << 20, 15


def capped(lab, *arguments):
    import resource

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
        resource.setrlimit(resource.RLIMIT_CPU, (PROCESSOR_SECONDS, PROCESSOR_SECONDS))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    done = lab.spawn("--json", *arguments, preexec_fn=cap)
    assert done.code >= 0, "it ran out of processor time"
    assert "Traceback" not in done.err
    return done


def assert_refused(done, code, words):
    assert done.code == code, done.out
    assert words in done.json["findings"][0]["detail"]


def sparse(path, size):
    with open(path, "wb") as file:
        file.truncate(size)
    return path


def arms(count):
    return ["A", "B", *(f"arm{n}" for n in range(count - 2))]


def answers(count):
    return {f"q{n}": "yes" if n % 2 else "no" for n in range(1, count + 1)}


@pytest.mark.parametrize(
    ("settings", "code", "words"),
    [
        ({"arms": arms(257)}, 2, "256"),
        ({"repeats": 10_001}, 2, "10000"),
        ({"retries": 101}, 2, "100"),
        ({"metrics": arms(65)}, 2, "64"),
        ({"arms": arms(256), "repeats": 10_000, "answers": answers(20)}, 1, "the limit"),
        ({"title": "x" * 70_000}, 2, "65,535"),
        ({"criterion": {"pass_if": "(" * 1900 + "1 > 0" + ")" * 1900}}, 2, "32 levels"),
        ({"criterion": {"pass_if": "1e999999999 > 0"}}, 2, "300"),
        ({"criterion": {"pass_if": "*".join(['accuracy("A")'] * 17) + " > 0"}}, 2, "over 16"),
    ],
    ids=["arms", "repeats", "retries", "metrics", "slots", "entry", "nesting", "power", "factors"],
)
def test_a_cohort_past_a_limit_is_refused(lab, settings, code, words):
    assert_refused(capped(lab, "freeze", lab.cohort_file(**settings)), code, words)


@pytest.mark.parametrize(
    ("content", "words"),
    [("[" * 1_000_000, "deep"), ('{"item": "q1", "answer": ' + "9" * 1_000_000 + "}", "digits")],
    ids=["nesting", "digits"],
)
def test_a_result_file_past_a_limit_is_refused(lab, content, words):
    lab.freeze()
    done = capped(lab, "append", "outcome", "quiz", lab.write("out.json", content), "--arm", "A")
    assert_refused(done, 2, words)


def test_a_result_file_that_is_too_large_is_refused_unread(lab):
    lab.freeze()
    done = capped(lab, "append", "outcome", "quiz", sparse(lab.folder / "out.csv", 4 << 30))
    assert_refused(done, 2, "1024 MiB")


@pytest.mark.parametrize(
    ("name", "words"), [("checkpoint", "1,048,576"), (segment_name(1), "entry 1")]
)
def test_a_huge_file_in_a_ledger_is_refused_unread(lab, name, words):
    sparse(lab.place / name, 4 << 30)
    assert_refused(capped(lab, "verify-chain"), 1, words)


def test_a_huge_manifest_is_refused_before_it_is_read_whole(lab):
    lab.freeze()
    sparse(lab.place / object_name(Forger(lab.place).last("cohort").body["files"]), 4 << 30)
    assert_refused(capped(lab, "verify-chain"), 1, "268,435,456")


def test_a_zip_that_unpacks_to_too_much_is_refused(lab):
    with (
        zipfile.ZipFile(lab.folder / "x.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as zipped,
        zipped.open("idkmesh.ledger/checkpoint", "w") as member,
    ):
        member.writelines(bytes(1 << 20) for _ in range(257))
    assert_refused(capped(lab, "verify-chain", "x.zip"), 1, "would expand")


@pytest.mark.parametrize("field", ["files", "items"])
@pytest.mark.parametrize(
    "content",
    [b"\x91" * 1000 + b"\0", b"\xdd\x07\xff\xff\xff" * 1000, pack(2**62) + pack(["q", "", {}])],
    ids=["nesting", "stated lengths", "stated count"],
)
def test_a_signed_manifest_that_only_claims_to_be_huge_is_malformed(lab, field, content):
    lab.ok("append", "cohort", lab.cohort_file())
    forger = Forger(lab.place)
    forger.append("cohort", {**forger.last("cohort").body, field: forger.put(content)})
    done = capped(lab, "verify-chain")
    assert (done.code, done.codes) == (1, ["malformed"]), done.out


@pytest.mark.parametrize(
    "shape",
    [
        {"items": 20, "arms": 250, "repeats": 10_000, "metrics": 0},
        {"items": 2, "arms": 250, "repeats": 10_000, "metrics": 64},
        {"items": 2500, "arms": 2, "repeats": 10_000, "metrics": 0},
        {"items": 2500, "arms": 250, "repeats": 80, "metrics": 64},
    ],
    ids=["slots", "wide items", "repeats", "metrics"],
)
def test_empty_slots_cost_the_verifier_little(lab, shape):
    """Each ledger is under 200 kB. It may be refused, or verified, but not chewed on."""
    lab.ok("append", "cohort", lab.cohort_file(answers=answers(shape["items"])))
    lab.ok("freeze", "quiz")
    forger = Forger(lab.place)
    wide = {
        "arms": [{"name": name} for name in arms(shape["arms"])],
        "repeats": shape["repeats"],
        "metrics": [f"m{n}" for n in range(shape["metrics"])],
    }
    body = {**forger.last("cohort").body, **wide, "id": "wide"}
    forger.append("cohort", body)
    if (draft := capped(lab, "verify-chain")).code == 0:
        digest = draft.json["cohorts"][1]["definition_digest"]
        forger.append("freeze", {"cohort": "wide", "definition": digest, "uncalibrated": "none"})
    done = capped(lab, "verify-chain")
    assert done.code == 0 or (done.code == 1 and "the limit" in done.out), done.out


def test_retries_of_one_slot_do_not_multiply_the_work_on_all(lab):
    lab.freeze(answers=answers(100), repeats=5000, retries=100)
    with lab.open() as ledger:
        for attempt in range(101):
            ledger.record(
                "quiz",
                [
                    {
                        "item": "q1",
                        "arm": "A",
                        "repeat": 1,
                        "answer": None,
                        "error": f"crash {attempt}",
                    }
                ],
            )
    assert capped(lab, "verify-chain").json["cohorts"][0]["outcomes"] == 101


def test_the_costliest_known_criterion_is_decided(lab):
    """Gaps, and metrics from both ends of the floats, make the longest exact numbers."""
    product = "abs(-" * 15 + "*".join("ab" * 8) + ")" * 15
    criterion = {
        "let": {"a": 'total("A", "t")', "b": 'mean("B", "t")'},
        "rules": [{"verdict": "X", "when": " or ".join([f"{product} < 0"] * 3)}] * 39,
        "otherwise": "Y",
    }
    lab.freeze(metrics=["t"], criterion=criterion)
    given = rows("A", items=["q1", "q2"]) + rows("B", items=["q1", "q2"])
    lab.record([{**row, "t": t} for row, t in zip(given, [5e-324, 1e15] * 2, strict=True)])
    assert capped(lab, "verify-chain").json["cohorts"][0]["result"]["computed"] == "Y"


def test_every_limit_that_the_manual_names_is_in_the_code():
    named = re.findall(r"`([\w/]+\.py)`:? `(\w+)`", (ROOT / "docs/limits.md").read_text())
    assert len(named) > 40
    assert [(f, name) for f, name in named if f"\n{name} " not in (ROOT / f).read_text()] == []


def test_a_long_sum_of_statistics_is_within_the_limit_on_factors(lab):
    mean = "(" + "+".join(['accuracy("A")'] * 200) + ") / 200"
    assert lab.conclude(criterion={"pass_if": f"{mean} == 0.5"})["verdict"] == "PASS"
