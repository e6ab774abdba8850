"""The rules: one pure state machine for appending and for verifying."""
