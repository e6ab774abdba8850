"""The criterion language and the verdict it gives."""
