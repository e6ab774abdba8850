import csv
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from idkmesh_ledger.advice.patch_holes import holes
from idkmesh_ledger.core.mesh import scope, verifier
from idkmesh_ledger.core.mesh.digests import bytes_digest
from idkmesh_ledger.core.mesh.documents import evaluator_of
from idkmesh_ledger.core.mesh.scope import scope_misses
from idkmesh_ledger.core.mesh.verifier import MAX_PATCH_BYTES, LogFacts, blind_spots
from idkmesh_ledger.readers.mesh_files import load_cohort
from idkmesh_ledger.store.errors import InputError
from support.mesh import EXAMPLE, LOGS, derive_plan, make_manifest, make_patch, read_json

VERSIONS = ("0.2", "0.3", "0.4")
FACTS = {name: LogFacts(bytes_digest(data), len(data)) for name, data in LOGS.items()}
FILE = "src/app.py"
OLD, NEW, COMMENT = "x = old_call(y)", "x = new_call(y)", "# checked by the evaluator"
FIX = make_patch(FILE, [NEW], [OLD])
DECOY = make_patch(FILE, ["# new_call(y) would be safer"])
WRONG_DIGEST = bytes_digest(b"something else")


def judge(plan, unit, patch, *evidence, **options):
    """The verifier's judgement, with the advice on it."""
    judged = verifier.judge(plan, unit, patch, *evidence, **options)
    return SimpleNamespace(**vars(judged), holes=tuple(holes(plan, unit, patch, judged)))


def scoped(allowed=("src/*",), forbidden=("X",), writable=None):
    return read_json(EXAMPLE / "work-units/1-path-boundary.json") | {
        "constraints": {"allowed_paths": list(allowed), "forbidden_paths": list(forbidden)},
        "permissions": {"filesystem_write": list(allowed if writable is None else writable)},
    }


UNIT = scoped()


def plan(version, *added, unit=UNIT, **backend):
    """With no fragment, a plan that FIX passes. 0.4 also wants "old_call(" removed."""
    key = "required_added_text" if version == "0.2" else "required_added_substrings"
    backend[key] = list(added) or [NEW if version == "0.2" else "new_call("]
    base = read_json(EXAMPLE / "v1/plans/1-path-boundary.json")
    return derive_plan(base, unit, version, **backend)


def run(plan, patch, unit=UNIT, logs=FACTS, **fields):
    return judge(plan, unit, patch, make_manifest(unit, patch) | fields, logs)


def categories(judgement):
    assert judgement.accepted == (not judgement.findings)
    return [finding.category for finding in judgement.findings]


def artifacts(**changes):
    return [make_manifest(UNIT, FIX)["produced_artifacts"][0] | changes]


STDOUT, STDERR = make_manifest(UNIT, FIX)["logs"]
IN_STRING = make_patch(FILE, ['NOTE = """', "new_call(", '"""'])
BEHIND_FORM_FEEDS = make_patch(FILE, [f"{NEW}\f@@ -5 +5,0 @@\f-{OLD}"])
FROM_NOTHING = FIX.replace(f"--- a/{FILE}".encode(), b"--- /dev/null")

# plan, patch, finding categories, a phrase from the one hole
KNOWN = {
    "exact comment": (plan("0.2", COMMENT), make_patch(FILE, [COMMENT]), [], None),
    "other comment": (plan("0.2", COMMENT), make_patch(FILE, ["# no"]), ["correctness"], None),
    "forbidden file": (plan("0.2", COMMENT), make_patch("X", [COMMENT]), ["scope"] * 3, None),
    "0.2 comment fragment": (
        plan("0.2", "checked by"), make_patch(FILE, [COMMENT]), ["correctness"], None,
    ),
    "0.3 comment fragment": (
        plan("0.3", "checked by"), make_patch(FILE, [COMMENT]), [], "only in a comment",
    ),
    "0.2 call fragment": (plan("0.2", "new_call("), FIX, ["correctness"], None),
    "0.3 replacement": (plan("0.3"), FIX, [], None),
    "0.4 replacement": (plan("0.4"), FIX, [], None),
    "0.3 decoy": (plan("0.3"), DECOY, [], "only in a comment"),
    "0.4 decoy": (plan("0.4"), DECOY, ["correctness"], None),
    "0.2 inert line": (plan("0.2", "new_call("), IN_STRING, [], "inert string"),
    "dashes": (plan("0.4"), make_patch(FILE, [NEW], [f"-- {OLD}"]), ["correctness"], "'-- '"),
    "invented line": (plan("0.4"), make_patch(FILE, [NEW], ["old_call(invented)"]), [], None),
    "invented in a new file": (plan("0.4"), FROM_NOTHING, [], "invented"),
    "removed comment": (plan("0.4"), make_patch(FILE, [NEW], [f"# {OLD}"]), [], "removed only in"),
    "added back": (plan("0.4", "call("), make_patch(FILE, [OLD], [OLD]), [], "added back"),
    "form feeds": (plan("0.4"), BEHIND_FORM_FEEDS, [], "U+000C"),
}  # fmt: skip


@pytest.mark.parametrize("name", KNOWN)
def test_known_verdicts_and_their_holes(name):
    chosen, patch, expected, hole = KNOWN[name]
    for judgement in (run(chosen, patch), judge(chosen, UNIT, patch)):
        assert categories(judgement) == expected
        assert [hole in sentence for sentence in judgement.holes] == ([True] if hole else [])


@pytest.mark.parametrize("version", VERSIONS)
class TestEveryVersion:
    @pytest.mark.parametrize("patch", [FIX, FIX.replace(b"\n", b"\r\n"), FIX[:-1]])
    def test_line_ends_do_not_matter(self, version, patch):
        judgement = run(plan(version), patch)
        assert (categories(judgement), judgement.holes) == ([], ())

    @pytest.mark.parametrize(
        "patch",
        [
            b"",
            b"\xef\xbb\xbf" + FIX,
            FIX.replace(b"(y)", b"(\xff)"),
            FIX.replace(b"+1,1", b"+1,2"),
            FIX + b"diff --git a/src/b b/src/b\nGIT binary patch\n",
            FIX + b"\n",
        ],
    )
    def test_a_malformed_patch_fails_every_content_rule(self, version, patch):
        assert categories(run(plan(version), patch)) == ["correctness"] * (2 + (version == "0.4"))

    @pytest.mark.parametrize(
        "damage",
        [
            {"produced_artifacts": artifacts(digest=WRONG_DIGEST)},
            {"logs": [STDOUT]},
            {"logs": [STDOUT, STDERR, STDERR]},
            {"logs": [STDOUT, STDERR, STDERR | {"type": "trace"}]},
            {"logs": [STDOUT, STDERR | {"digest": WRONG_DIGEST}]},
            {"logs": [STDOUT, STDERR | {"locator": "absent.txt"}]},
            {"logs": [STDOUT, STDERR, {"type": "other", "locator": "../no-digest"}]},
        ],
    )
    def test_false_digests_and_unsound_logs_are_one_provenance_finding(self, version, damage):
        manifest = make_manifest(UNIT, FIX, **damage)
        assert categories(judge(plan(version), UNIT, FIX, manifest, FACTS)) == ["provenance"]

    def test_a_worker_that_timed_out_is_rejected(self, version):
        [finding] = run(plan(version), FIX, status="timeout").findings
        assert (finding.category, finding.severity) == ("policy", "medium")

    def test_headers_without_a_prefix_pass_with_a_warning(self, version):
        unit = scoped(["docs/*"])
        sound = make_patch("docs/X", [NEW], [OLD])
        bare = sound.replace(b"a/docs", b"docs").replace(b"b/docs", b"docs")
        assert run(plan(version, unit=unit), sound, unit).holes == ()
        judgement = run(plan(version, unit=unit), bare, unit)
        assert judgement.accepted
        assert ["edits 'X'" in hole for hole in judgement.holes] == [True]

    def test_limits_are_inclusive(self, version):
        size = FACTS["stdout.txt"].size
        assert run(plan(version, max_candidate_bytes=len(FIX), max_log_bytes=size), FIX).accepted
        assert categories(run(plan(version, max_log_bytes=size - 1), FIX)) == ["provenance"]
        fallback = ["correctness"] * VERSIONS.index(version)
        small = plan(version, max_candidate_bytes=len(FIX) - 1)
        assert categories(run(small, FIX)) == ["policy", *fallback]

    def test_the_version_says_what_it_cannot_see(self, version):
        spots = blind_spots(evaluator_of(plan(version)))
        assert ("whether old code is removed" in spots) == (version != "0.4")


def test_an_unknown_evaluator_has_no_blind_spots_to_list():
    with pytest.raises(InputError, match="not one of"):
        blind_spots("deterministic-patch-verifier@9")


def test_findings_come_in_a_fixed_order():
    small = plan("0.4", max_candidate_bytes=1)
    judgement = run(
        small, make_patch("X", ["?"]), logs={}, status="failed", produced_artifacts=artifacts()
    )
    assert categories(judgement) == [
        *("policy", "provenance", "provenance", "scope", "scope", "scope"),
        *("correctness", "policy", "correctness"),
    ]


@pytest.mark.parametrize("fragment", ["A(", "a(\nb(", " a(", "context"])
def test_matching_is_literal_and_within_one_added_line(fragment):
    patch = make_patch(FILE, ["a(", "b("]).replace(b"-1,0 +1,2", b"-1 +1,3") + b" context\n"
    assert run(plan("0.3", "b(", "a(", "a"), patch).accepted
    assert categories(run(plan("0.3", fragment), patch)) == ["correctness"]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"worker": {"id": "idkmesh-local-verifier"}}, "cannot judge itself"),
        ({"id": "a" * 110}, "over 109"),
        ({"work_unit_version": 2}, "work_unit_version"),
        ({"status": "fine"}, "status"),
        ({"produced_artifacts": artifacts(id="other")}, "has 0 produced"),
        ({"produced_artifacts": artifacts() * 2}, "has 2 produced"),
        *(({"produced_artifacts": artifacts(locator=p)}, "unsafe") for p in ("", "/x", "a/../x")),
        ({"verification_request": {"expected_validator_ids": []}}, "does not request"),
    ],
)
def test_a_manifest_that_cannot_be_judged_is_an_error(fields, message):
    assert run(plan("0.3"), FIX, id="a" * 109).accepted
    with pytest.raises(InputError, match=message):
        run(plan("0.3"), FIX, **fields)


def test_an_unsafe_log_locator_is_an_error():
    manifest = make_manifest(UNIT, FIX, logs=[STDOUT | {"locator": "../out"}, STDERR])
    with pytest.raises(InputError, match="unsafe"):
        judge(plan("0.3"), UNIT, FIX, manifest, FACTS)


def test_a_plan_for_another_work_unit_is_an_error():
    wrong = plan("0.2")
    wrong["binding"]["work_unit_digest"] = WRONG_DIGEST
    with pytest.raises(InputError, match="work_unit_digest"):
        run(wrong, FIX)


@pytest.mark.parametrize(
    ("pattern", "path", "covered"),
    [
        ("docs/*", "docs/a/.b", True),
        ("docs/", "docs/a", False),
        ("docs", "docs/a", False),
        ("**/x.py", "a/b/x.py", True),
        ("**/x.py", "x.py", False),
        ("[!a]?", "b/", True),
        ("X", "x", False),
        ("*a" * 200 + "b", "a" * 2000, False),
    ],
    ids=lambda value: str(value)[:12],
)
def test_patterns_cover_whole_paths(pattern, path, covered):
    assert (scope_misses(scoped([pattern], []), [path]) == []) == covered


def test_an_empty_list_permits_nothing():
    assert scope_misses(scoped(writable=[]), [FILE]) == [(FILE, "is outside filesystem_write")]


def test_a_patch_and_a_match_at_their_limits_are_judged(monkeypatch):
    monkeypatch.setattr(verifier, "MAX_PATCH_BYTES", len(FIX))
    # Each path and pattern counts 16 more than its length.
    monkeypatch.setattr(scope, "MAX_MATCH_STEPS", (10 + 16) * (1 + 5 + 5 + 3 * 16))
    assert run(plan("0.3"), FIX).accepted
    assert scope.too_costly(UNIT, [FILE + "c"])


@pytest.mark.parametrize(
    ("patch", "limit", "fits"),
    [(FIX, len(FIX), True), (FIX, len(FIX) - 1, False), (make_patch("X", [NEW]), 1000, False)],
    ids=["sound", "oversized", "out of scope"],
)
def test_a_patch_fits_by_itself_whatever_its_workers_status(patch, limit, fits):
    judged = run(plan("0.2", max_candidate_bytes=limit), patch, status="failed")
    assert (judged.accepted, judged.fits) == (False, fits)


PART_OF_A_LINE = " The text is there as part of a line, but whole lines are compared."


@pytest.mark.parametrize(
    ("chosen", "summary"),
    [
        (plan("0.2", "new_call("), "No added line equals 'new_call('." + PART_OF_A_LINE),
        (plan("0.2", "other"), "No added line equals 'other'."),
        (plan("0.3", *"ABC"), "No added line has 'A'; 'B'; 'C'."),
        (plan("0.3", *"ABCD"), "No added line has 'A'; 'B'; 'C'; and 1 more."),
        (plan("0.4", required_removed_substrings=["A"]), "No removed line has 'A'."),
        (
            plan("0.4", max_candidate_bytes=1),
            "A patch over the limit cannot show the removal of 'old_call('.",
        ),
    ],
)
def test_a_finding_says_which_text_was_not_seen_and_why(chosen, summary):
    assert run(chosen, FIX).findings[-1].summary == summary


def test_work_past_the_limits_is_refused_or_cut_short():
    huge = FIX + b" " * MAX_PATCH_BYTES
    assert categories(run(plan("0.3"), huge)) == ["policy"]
    with pytest.raises(InputError, match="MiB"):
        run(plan("0.3", max_candidate_bytes=len(huge)), huge)
    with pytest.raises(InputError, match="too many or too long"):
        scope_misses(scoped(["*" + "?" * 1000] * 100), ["a" * 10_000])


@pytest.mark.parametrize(
    ("path", "fragment", "lines", "idle"),
    [
        ("a.py", "new_call(", ["x = 1  # new_call(y)"], True),
        ("a.py", "new_call(", ['"new_call(y)"'], True),
        ("a.py", "new_call(", ['_ = "new_call(y)"'], True),
        ("a.py", "fails closed", ["x = 1", '"it fails closed"'], True),
        ("a.go", "newCall(", ["// newCall(y)"], True),
        ("a.c", "new_call(", ["/*", " * new_call(y)", " */"], True),
        ("a.sh", "set -e", ["# set -e"], True),
        ("a.sql", "NOT NULL", ["-- NOT NULL"], True),
        ("a.md", "## Usage", ["<!-- ## Usage -->"], True),
        ("a.py", "new_call(", ["# use new_call(y)", NEW], False),
        ("a.py", "new_call(", ['x = "#" + new_call(y)'], False),
        ("a.py", "new_call(", ['x = f"{new_call(y)}"'], False),
        ("a.py", "new_call(", ['x = f"""', "{new_call(y)}", '"""'], False),
        ("a.py", "new_call(", ["x = 1 // new_call(y)"], False),
        ("a.py", "new_call(", ['end of a docstring."""', NEW, '"""Another."""'], False),
        ("a.py", "# noqa", ["import x  # noqa"], False),
        ("a.py", "fails closed", ['raise Error("it fails closed")'], False),
        ("a.py", "fails closed", ["raise Error(", '    "it fails closed"', ")"], False),
        ("a.py", "fails closed", ['MESSAGE = "it fails closed"'], False),
        ("a.py", "fails closed", ["def f():", '    """It fails closed."""'], False),
        ("a.js", "example.org", ['get("https://example.org")'], False),
        ("a.c", "<stdio.h>", ["#include <stdio.h>"], False),
        ("a.md", "Usage", ["## Usage"], False),
    ],
)
def test_only_idle_text_raises_a_warning(path, fragment, lines, idle):
    judgement = run(plan("0.3", fragment), make_patch(f"src/{path}", lines))
    assert (judgement.accepted, len(judgement.holes)) == (True, idle)


def test_a_quote_in_the_context_raises_no_warning():
    patch = make_patch(FILE, []).replace(b"-1,0 +1,0", b"-1,2 +1,3")
    judgement = run(plan("0.3"), patch + f' """\n+{NEW}\n """\n'.encode())
    assert (judgement.accepted, judgement.holes) == (True, ())


@given(st.integers(0, len(FIX)), st.integers(0, 4), st.binary(max_size=4))
def test_any_bytes_get_a_verdict(at, cut, inserted):
    judgement = judge(plan("0.4"), UNIT, FIX[:at] + inserted + FIX[at + cut :])
    assert set(categories(judgement)) <= {"correctness", "scope"}


@pytest.mark.parametrize(
    ("version", "misjudged"),
    [
        ("v1", {"1-fix": 0, "1-inert-line": 1}),
        ("v2", {"1-fix": 0, "1-inert-line": 1}),
        ("v3", {"1-comment-decoy": 1}),
        ("v4", {}),
    ],
)
def test_the_example_misjudges_only_what_it_is_meant_to(version, misjudged):
    """The numbers count each patch's holes."""
    cohort = load_cohort(EXAMPLE / version / "cohort.json", None)
    found = {}
    for table in ("examples.csv", "decoy.csv"):
        for row in csv.DictReader((EXAMPLE / table).read_text().splitlines()):
            item, patch = row["item"], EXAMPLE / row["file"]
            unit = cohort.work_units[item].value
            judgement = judge(cohort.plans[item].value, unit, patch.read_bytes())
            if judgement.accepted != (row["expect"] == "accept"):
                found[patch.stem] = len(judgement.holes)
            else:
                assert judgement.holes == ()
    assert found == misjudged


def test_a_pattern_too_long_to_compile_quickly_is_refused():
    longest, longer = scoped(["src/*", "[" * 256]), scoped(["src/*", "[" * 257])
    assert run(plan("0.3", unit=longest), FIX, longest).accepted
    with pytest.raises(InputError, match="allowed_paths"):
        run(plan("0.3", unit=longer), FIX, longer)
