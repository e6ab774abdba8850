"""A published pre-registration, with its control, from one criterion."""

import re

import pytest

from support.corpus import corpus

LAYERS = (25, 26, 28, 30)
KINDS = ("erase_only", "pos_erase", "neg_erase", "random_a_erase", "random_b_erase")


def criterion():
    let = {"sd0": "sd(baseline.probe) * sqrt((n() - 1) / n())"}
    for n in LAYERS:
        others = ", ".join(f"p{other}" for other in LAYERS if other != n)
        let |= {
            f"r{n}": f"(random_a_erase_{n}.probe + random_b_erase_{n}.probe) / 2",
            f"artifact{n}": f"mean(erase_only_{n}.probe - baseline.probe)",
            f"capability{n}": f"mean(pos_erase_{n}.probe - r{n})",
            f"primary{n}": f"mean(neg_erase_{n}.probe - r{n})",
            f"p{n}": f"boot_p(primary{n})",
            f"clean{n}": f"(low(artifact{n}) <= 0 <= high(artifact{n}) or"
            f" abs(artifact{n}) < 0.1 * sd0) and capability{n} >= 0.1 * sd0"
            f" and low(capability{n}) > 0",
            f"survives{n}": f"clean{n} and high(primary{n}) < 0 and abs(primary{n}) >= 0.1 * sd0"
            f" and holm(p{n}, {others}) <= 0.05",
        }

    def first_clean(a, b, c, _):  # with two clean layers, the fourth cannot be the first
        return f"abs(if(clean{a}, primary{a}, if(clean{b}, primary{b}, primary{c})))"

    rules = {
        "NO_INSTRUMENT": " + ".join(f"if(clean{n}, 1, 0)" for n in LAYERS) + " < 2",
        "WAKE": "not (" + " or ".join(f"survives{n}" for n in LAYERS) + ")",
        "TRANSFORMED": f"{first_clean(*reversed(LAYERS))} > {first_clean(*LAYERS)}",
    }
    rules = [{"verdict": label, "when": when} for label, when in rules.items()]
    return {"let": let, "rules": rules, "otherwise": "FLAT-SURVIVAL"}


def concluded(lab, results):
    arms = ["baseline", "neg", *(f"{kind}_{n}" for kind in KINDS for n in LAYERS)]
    lab.write("items.csv", corpus("erase/items.csv").read_bytes())
    settings = {"id": "erase", "items": "items.csv", "arms": arms, "values": {"probe": "number"}}
    settings |= {"plan": {"evaluator": "measured@1"}, "criterion": criterion()}
    lab.ok("freeze", lab.write("cohort.json", settings))
    lab.ok(
        "append", "outcome", "erase", lab.write(results, corpus(f"erase/{results}").read_bytes())
    )
    return lab.ok("verdict", "erase")


def test_the_published_verdict_and_its_twelve_intervals(lab):
    verdict = concluded(lab, "instruct.csv")
    values = verdict["values"]
    assert verdict["verdict"] == "TRANSFORMED"
    assert [n for n in LAYERS if values[f"clean{n}"]] == [26, 30]
    assert values["sd0"] == pytest.approx(0.574857, abs=1e-6)
    table = re.findall(r"^\| (\d\d) \|(.*)", corpus("erase/README.md").read_text(), re.MULTILINE)
    published = {}
    for layer, cells in table:
        figures = map(float, re.findall(r"-?\d*\.\d+", cells))
        for name in ("artifact", "capability", "primary"):
            published[name + layer] = [next(figures) for _ in range(3)]
    found = {
        each["of"]: [each[end] / values["sd0"] for end in ("value", "low", "high")]
        for each in verdict["result"]["intervals"]
    }
    assert len(found) == 12
    assert found == {name: pytest.approx(three, abs=0.003) for name, three in published.items()}


def test_the_control_has_no_instrument(lab):
    verdict = concluded(lab, "instruct_shuffled.csv")
    values = verdict["values"]
    assert verdict["verdict"] == "NO_INSTRUMENT"
    artifacts = [values[f"artifact{n}"] / values["sd0"] for n in LAYERS]
    assert artifacts == pytest.approx([0.5993, 0.5889, 0.5651, 0.4991], abs=1e-4)
