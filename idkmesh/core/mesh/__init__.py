"""IDKMesh's documents and its patch verifier."""
