"""Outside evidence: RFC 3161 timestamps and witnesses' cosignatures."""
