"""Warnings for an author. None changes a verdict."""
