"""The chain's state machine, and the audit that feeds it a stored ledger."""
