"""The verbs, with their I/O."""
