"""From a cohort file to its freeze."""
