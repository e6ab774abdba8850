"""A criterion in words. The words may say less than the formula does, and never more."""
