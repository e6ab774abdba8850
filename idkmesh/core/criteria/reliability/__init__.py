"""Whether a verdict rests on an interval or a test that cannot keep its level.

docs/reference/statistics.md has the bounds, and the simulation that set them. Nothing here changes
a verdict.

    sample     the independent units behind an estimate
    linear     rewrites an estimate as one mean or sum, where it comes to one
    estimates  finds the sample behind a step of a program
    widening   when its units are too few, and how far a safer interval reaches
    review     decides again, with each doubtful number anywhere up to its safer value
"""
