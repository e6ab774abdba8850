"""A signed, hash-chained ledger of benchmark definitions and outcomes."""
