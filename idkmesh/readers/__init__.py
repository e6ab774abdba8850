"""Readers for the files that users and their harnesses write."""
