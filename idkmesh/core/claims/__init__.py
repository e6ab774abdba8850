"""What a verified ledger lets one say about a cohort."""
