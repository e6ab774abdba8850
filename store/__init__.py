"""Bytes: content-addressed objects and write-once files, wherever they are kept."""
