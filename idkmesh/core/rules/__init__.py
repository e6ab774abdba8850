"""The rules: one state machine for appending and for verifying."""
