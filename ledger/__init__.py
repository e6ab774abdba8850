"""Order and authorship: entries, keys, the chain, checkpoints and anchors."""
