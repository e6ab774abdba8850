"""The public facades."""
