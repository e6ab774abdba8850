"""Readers for the files that users write."""
