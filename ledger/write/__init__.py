"""Signing and committing entries, and asking others to attest them."""
