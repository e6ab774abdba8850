"""Views of a verified claim."""
