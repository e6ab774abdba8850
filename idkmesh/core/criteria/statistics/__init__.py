"""Numbers from outcomes. Nothing here knows of expressions or steps.

Criterion 1, as in accuracy("A"): `measures`, with `samples`.

Criterion 2, as in low(mean(A.score)):

    members                            the items of an aggregate, each as a row of arguments
    sums                               a sum or a mean, and its bounds under gaps
    aggregates                         any aggregate of settled rows, by way of `moments`, `ranks`,
                                       `classes` and `weights`. These load numpy
    units, draws                       what is drawn, and how often
    bootstrap, intervals               the aggregates in each resample, and what they show

Criterion 3, as in diff_low("B", "A"): `paired`.
"""
