"""A reviewer's verbs. They need no key, and write nothing to a ledger."""
