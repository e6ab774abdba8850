"""What the rules remember: cohorts, their items and their outcomes."""
