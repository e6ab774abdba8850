"""Reveals, verdicts, burns and what else is learnt after the outcomes."""
