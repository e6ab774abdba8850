"""Runs and their outcomes."""
