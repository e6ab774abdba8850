"""Which version of the rules judges what, and what a newer version looks like to a reader."""

from bench import vector
from invalid import forge


@vector(rules=1)
def upgraded(lab):
    """One cohort is frozen before the upgrade and keeps rules 1; the next has rules 2."""
    lab.freeze("before", topic="before")
    lab.ok("append", "upgrade")
    lab.conclude("after", topic="after")
    assert [lab.claim(id)["rules"] for id in ("before", "after")] == [1, 2]
    return {
        "before": ("frozen", "chain-order", None),
        "after": ("concluded", "chain-order", "PASS"),
    }


@vector("malformed")
def needless_second_upgrade(lab):
    """An upgrade to the rules already in force."""
    return forge(lab, "upgrade", rules=2)
