"""The bytes of a ledger: entries, segments, checkpoints, notes and proofs."""
