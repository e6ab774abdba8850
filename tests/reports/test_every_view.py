"""Over the vectors and generated histories: no view omits or alters what the JSON says."""

import json
import re
from collections import defaultdict
from dataclasses import replace
from decimal import Decimal
from html import unescape

import pytest
from markdown_it import MarkdownIt
from released import histories

from idkmesh_ledger.audit.verification import Request
from idkmesh_ledger.core.claims.cautions import CODES, CONCERNS
from idkmesh_ledger.messages import visible
from idkmesh_ledger.reports import latex as tex
from idkmesh_ledger.reports.badge import badge
from idkmesh_ledger.reports.citing import bibtex, latex
from idkmesh_ledger.reports.document.cautions import LEADS
from idkmesh_ledger.reports.document.outline import document_of
from idkmesh_ledger.reports.markdown import markdown
from idkmesh_ledger.reports.page import page
from idkmesh_ledger.reports.terminal import terminal
from idkmesh_ledger.reports.writing import viewed
from support.vectors import FOLDER, VECTORS, each

SEEDS = range(0, 300, 5)
TRUST = {"pins", "tsa_certs", "policy", "cohort"}
SOUND = [vector for vector in VECTORS if vector["expected"]["ok"]]
# These work figures out from the outcomes. test_opening.py and test_report.py hold them.
BEYOND_THE_CLAIM = ("Each comparison in the rules", "Items by arm", "Timeline", "Terms")
FRACTION = re.compile(r"(?<![\w.@:/])(?<!\w-)-?\d[\d,]*(?:\.\d+(?:e[-+]\d+)?|e-\d+)(?![\w%]|\.\d)")
NOUNS = ("item", "outcome", "missing outcome", "arm", "frozen arm", "later arm", "example")
PLURALS = {noun + end: f"{noun}s" for noun in (*NOUNS, "grave caution") for end in ("", "s")}
PLURALS |= dict.fromkeys(("entry", "entries"), "entries")
# A table's heading can follow any number, so "arm" is no noun before a column's name.
COUNT = re.compile(rf"(?<![\w.,/-])(\d[\d,]*(?<!,)) ({'|'.join(PLURALS)})\b(?! correct| outcomes)")
ENTRY = re.compile(r"\b[Ee]ntry (\d+)")
RAW_CODE = re.compile("|".join(rf"(?<![\w/-]){code}(?![\w/-])" for code in CODES if "-" in code))


def squeezed(text):
    return " ".join(re.sub("[\u2068\u2069]", "", text).split())


def text_of(html):
    body = re.sub("</?bdi>", "", html.rpartition("</head>")[2])
    body = re.sub('<span class="unbroken">(.*?)</span>', r"\1", body)
    return squeezed(unescape(re.sub("<[^>]*>", " ", body)))


def less(view, titles):
    def kept(sections):
        return [section for section in sections if section.title not in titles]

    document = view.document
    chapters = [each._replace(sections=kept(each.sections)) for each in document.chapters]
    return view._replace(
        document=document._replace(chapters=chapters, ending=kept(document.ending))
    )


def views_of(view):
    """Each view that has room for all, as its reader sees it."""
    printed = terminal(document_of(view.result), lambda text, tone: text)
    return {
        "terminal": squeezed("\n".join(printed)),
        "html": text_of(page(view)),
        "markdown": text_of(MarkdownIt("commonmark").enable("table").render(markdown(view))),
        "latex": squeezed(latex(view).partition("\n")[2]),
    }


def has(views, name, text):
    return squeezed(tex.escaped(text) if name == "latex" else visible(text)) in views[name]


def leaves_of(value):
    if isinstance(value, dict | list):
        for member in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from leaves_of(member)
    else:
        yield value


def is_rounding_of(text, number):
    read = Decimal(text.replace(",", ""))
    return abs(read - Decimal(number)) <= Decimal(5).scaleb(read.as_tuple().exponent - 1)


def unfounded(text, answer):
    """The fractions in a text that are neither a number of the JSON, nor part of a text in it."""
    leaves = list(leaves_of(answer))
    numbers = {leaf for leaf in leaves if isinstance(leaf, float)}
    quoted = " ".join(leaf for leaf in leaves if isinstance(leaf, str))
    return [
        figure
        for figure in set(FRACTION.findall(text))
        if figure.lstrip("-") not in quoted and not any(is_rounding_of(figure, n) for n in numbers)
    ]


def counts_of(answer):
    """By noun, the whole numbers that the JSON gives for it."""
    counts = defaultdict(set, entries={answer["size"]})
    if answer["pinned_through"] is not None:
        counts["entries"].add(answer["size"] - 1 - answer["pinned_through"])
    counts["entries"].update(fork["kept"] for fork in answer["forks"])
    tracks = [track for claim in answer["cohorts"] for track in (claim, *claim["later_arms"])]
    counts["outcomes"].add(sum(track["outcomes_beyond_pin"] for track in tracks))
    for claim in answer["cohorts"]:
        later, frozen = claim["later_arms"], len(claim["coverage"]["errored_by_arm"])
        counts["arms"].update([frozen, len(later)])
        counts["frozen arms"].add(frozen)
        counts["later arms"].add(len(later))
        counts["examples"].add(len(claim["calibration"]["examples"]))
        grave = [sum(each["grave"] for each in track["cautions"]) for track in (claim, *later)]
        counts["grave cautions"].update([grave[0], sum(grave)])
        unsettled = (arm for arm in later if arm["verdict"] in (None, "INCOMPLETE"))
        missing = sum(arm["missing"] for arm in unsettled if not arm["withdrawn"])
        counts["missing outcomes"].update([claim["missing"], missing])
        counts["outcomes"].update(claim["coverage"][name] for name in ("expected", "by_other_keys"))
        counts["entries"].add(claim["conflicts"])
        imported = (claim, *(arm for arm in later if not arm["submitter"]))
        counts["outcomes"].add(sum(track["coverage"]["without_run"] for track in imported))
        if claim["draw"]:
            counts["items"].update([claim["draw"]["items"], claim["draw"]["pool"]])
        if claim["contest"] and claim["contest"]["parts"]:
            counts["items"].add(sum(claim["contest"]["parts"].values()))
        if claim["result"]:
            voided = {each["item"] for each in claim["disclosures"] if each["void"]}
            counts["items"].add(claim["result"]["n"] - len(voided))
    for result in filter(None, (track["result"] for track in tracks)):
        counts["items"].update([*result["numbers"].values(), *result["values"].values()])
    return counts


def miscounted(text, answer):
    """The counts and the numbers of entries in a text that the JSON does not have."""
    counts = counts_of(answer)
    quoted = " ".join(leaf for leaf in leaves_of(answer) if isinstance(leaf, str))
    seqs = set(seqs_of(answer))
    wrong = [
        found[0]
        for found in COUNT.finditer(text)
        if int(found[1].replace(",", "")) not in counts[PLURALS[found[2]]]
    ]
    wrong += [found[0] for found in ENTRY.finditer(text) if int(found[1]) not in seqs]
    return [each for each in wrong if each not in quoted]


def seqs_of(value):
    if isinstance(value, dict):
        yield from (value[name] for name in value if name.endswith(("seq", "through")))
    if isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from seqs_of(member)


def stated(track):
    """The figures that every view must give together, in this order."""
    if track["outcomes"] > track["coverage"]["unscored"]:
        arms = [arm for arm in track["result"]["arms"] if arm["scored"]]
        yield from ([arm[name] for name in ("accuracy", "low", "high")] for arm in arms)
        if arms:
            return
    yield from ([each[name] for name in ("score", "low", "high")] for each in track["standings"])


def gives(text, numbers):
    """Whether the text has a value with its interval, whichever way it words them."""
    number = r"(-?\d[\d,]*(?:\.\d+)?(?:e[-+]\d+)?)"
    found = re.findall(rf"{number} (?:\([\d.]+\\?% [a-zA-Z ]+ )?{number} to {number}", text)
    return any(all(map(is_close, figures, numbers)) for figures in found)


def is_close(text, number):
    return float(text.replace(",", "")) == pytest.approx(number, rel=1e-3)


def check(request):
    result, view = viewed(request)
    answer = json.loads(json.dumps(result.to_json()))
    views = views_of(less(view, ["For a paper"]))
    for claim in answer["cohorts"]:
        for track in (claim, *claim["later_arms"]):
            expected = [
                each["detail"].removesuffix(".") for each in track["cautions"] if each["grave"]
            ]
            expected.append(track.get("arm", claim["id"]))
            for name in views:
                assert [text for text in expected if not has(views, name, text)] == [], name
                for numbers in stated(track):
                    assert None in numbers or gives(views[name], numbers), (name, numbers)
        has_scores = claim["outcomes"] > claim["coverage"]["unscored"]
        for arm in claim["result"]["arms"] if has_scores else ():
            if arm["scored"] and arm["correct"].is_integer():
                right = f" {int(arm['correct']):,}/{arm['scored']:,} "
                assert all(right in views[name] for name in ("terminal", "html", "markdown"))
        for interval in claim["result"]["intervals"] if has_scores else ():
            numbers = [interval[name] for name in ("value", "low", "high")]
            for name in ("terminal", "html", "markdown"):
                assert None in numbers or gives(views[name], numbers), (name, numbers)
    of_the_claim = views_of(less(view, [*BEYOND_THE_CLAIM, "Check it yourself", "Runs"]))
    for name, text in of_the_claim.items():
        assert unfounded(text.partition("Made by idkmesh-ledger")[0], answer) == [], name
        assert miscounted(text, answer) == [], name
        if name != "terminal":
            assert not RAW_CODE.search(text) and not re.search(" --[a-z]", text), name
    for chapter, claim in zip(view.document.chapters, result.cohorts, strict=True):
        alone = view._replace(
            result=replace(result, cohorts=[claim]),
            document=view.document._replace(chapters=[chapter]),
        )
        check_brief_views(alone, claim)
    return result


def check_brief_views(view, claim):
    """A badge and a citation have room only to count."""
    tracks = [claim, *claim.later_arms]
    grave = [each["code"] for track in tracks for each in track.cautions if each["grave"]]
    drawn = " ".join(re.findall("<text[^>]*>([^<]*)", badge(view))[1:])
    assert sum(map(int, re.findall(r"(\d+) caution", drawn))) == len(grave)
    names = "submission|ranks first|tie for first" if claim.contest else "later arm"
    assert bool(re.search(names, drawn)) == bool(claim.later_arms)
    assert all(LEADS[code].lower() in bibtex(view) for code in grave)
    assert not (claim.burns or claim.conflicts) or "#1c56a8" not in badge(view)


@each(SOUND)
def test_a_vector(vector, monkeypatch):
    monkeypatch.chdir(FOLDER)
    reader = {name: vector["reader"][name] for name in TRUST & vector["reader"].keys()}
    check(Request(vector["ledger"], **reader))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_history(seed, tmp_path):
    history = histories.recorded()[seed]
    whole = histories.Question(len(history.entries), None, "")
    histories.write_folder(tmp_path / "ledger", histories.files_of(history, whole))
    for claim in check(Request(tmp_path / "ledger")).cohorts:
        for arm in claim.later_arms[:1]:
            result, view = viewed(Request(tmp_path / "ledger", cohort=claim.id, arm=arm.arm))
            views = views_of(less(view, ["For a paper"]))
            grave = [each["detail"] for each in result.claims[0].cautions if each["grave"]]
            assert all(has(views, name, text.removesuffix(".")) for name in views for text in grave)


def test_a_figure_that_the_json_lacks_is_found():
    answer = {"score": 0.66666, "rule": "d > 0.25"}
    assert unfounded("0.6667 is above 0.25, unlike 0.6668", answer) == ["0.6668"]
    assert gives("0.5 (95% Wilson interval 0.15 to 0.85)", [0.5, 0.15, 0.85])
    assert not gives("0.5 (95% Wilson interval 0.15 to 0.85)", [0.5, 0.15, 0.86])


def test_a_count_that_the_json_lacks_is_found(lab):
    lab.conclude()
    answer = lab.ok("verify-chain")
    right = f"4 items, 2 arms, all 8 outcomes, frozen at entry {answer['cohorts'][0]['freeze_seq']}"
    assert miscounted(right, answer) == []
    wrong = ["8 items", "4 arms", "1 grave caution", "entry 1"]
    assert miscounted("; ".join(wrong), answer) == wrong


def test_every_caution_that_can_be_grave_has_plain_words():
    assert [code for code in CODES if CONCERNS[code].is_grave and code not in LEADS] == []
