"""Which version of the rules judges what, and what a newer version looks like to a reader."""

from bench import vector
from invalid import forge, second_entry

from idkmesh_ledger.ledger.format.segments import frame

UNKNOWN = {"never_a_field": [1, {"a": None}]}


@vector(rules=1)
def upgraded(lab):
    """One cohort is frozen before the upgrade and keeps rules 1; the next has rules 2."""
    lab.freeze("before", topic="before")
    lab.ok("append", "upgrade")
    lab.conclude("after", topic="after")
    assert rules_by_cohort(lab) == {"before": 1, "after": 2}
    return {
        "before": ("frozen", "chain-order", None),
        "after": ("concluded", "chain-order", "PASS"),
    }


@vector("malformed")
def needless_second_upgrade(lab):
    """An upgrade to the rules already in force."""
    return forge(lab, "upgrade", rules=2)


def rules_by_cohort(lab):
    return {claim["id"]: claim["rules"] for claim in lab.ok("verify-chain")["cohorts"]}


def rejoined(lab, upgrading):
    """Each branch freezes a cohort, one of them after an upgrade. Then one more is frozen."""
    sides = {"here": lab, "kept": lab.branch()}
    sides[upgrading].ok("append", "upgrade")
    for name, side in sides.items():
        side.freeze(name, topic=name)
    lab.ok("rejoin", sides["kept"].place)
    lab.freeze("later", topic="later")
    return dict.fromkeys(["here", "kept", "later"], ("frozen", "chain-order", None))


@vector(rules=1)
def kept_branch_under_older_rules(lab):
    """The ledger was upgraded, and the branch that it keeps was not: its cohort has rules 1."""
    states = rejoined(lab, upgrading="here")
    assert rules_by_cohort(lab) == {"here": 2, "kept": 1, "later": 2}
    return states


@vector(rules=1)
def kept_branch_under_newer_rules(lab):
    """Only the kept branch was upgraded. Its cohort has rules 2, as has the ledger from then on."""
    states = rejoined(lab, upgrading="kept")
    assert rules_by_cohort(lab) == {"here": 1, "kept": 2, "later": 2}
    return states


@vector("unsupported-version")
def newer_criterion(lab):
    """A criterion of version 99, with unknown fields in it and beside it."""
    lab.ok("append", "cohort", lab.cohort_file())
    body = lab.forger.last("cohort").body
    return forge(lab, "cohort", **{**body, "criterion": {"version": 99, **UNKNOWN}, **UNKNOWN})


@vector("unsupported-version")
def newer_evaluator(lab):
    """A plan for answer-key@99, with an unknown field."""
    return forge(lab, "plan", evaluator="answer-key@99", **UNKNOWN)


@vector("unsupported-version")
def newer_kind(lab):
    """An unknown kind with an unknown field, which names an object."""
    digest = lab.forger.put(b"x")
    body = {**UNKNOWN, "object": digest}
    return second_entry(lab, kind="never-a-kind", body=body, objects=[bytes.fromhex(digest[3:])])


@vector("unsupported-version")
def newer_kind_on_a_kept_branch(lab):
    """What a kept branch holds is never passed over for being newer."""
    branch = lab.branch()
    forge(branch, "never-a-kind", **UNKNOWN)
    entries = lab.forger.put(frame(entry.raw for entry in branch.forger.entries()))
    return forge(lab, "fork", entries=entries, holdings=lab.forger.put([]))
