"""An author's verbs, with their keys, secrets and index."""
