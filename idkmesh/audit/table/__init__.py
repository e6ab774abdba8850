"""The table of a cohort's outcomes. docs/reference/outcomes.md says what it holds.

From the bottom up:

    row, columns     a typed row, and the flat columns that files and the API give it
    records          values that wait on disk, and are read back one at a time
    collecting       keeps the outcomes that an audit sees go by
    unread           finds the fields that an outcome keeps in another object
    candidates       an outcome's whole answer, and its other fields
    contents         the items, and the outcome in each slot, read from the ledger once
    table            the rows
    analysed         the frozen arms' rows, as an analysis reads them
    where            the items that meet a condition
    selection        verifies a ledger, and gives the rows that were asked for
    files, parquet   writes those

Whoever audits a ledger anyway can have the table of any cohort from that one audit:

    collector = Collector()
    audit = audit_of(store, request, collector.observe)  # it must have no findings
    table = OutcomeTable(get_cohort(audit.chain, cohort_id), collector)
"""
