"""What a ledger of benchmarks means. Pure: no file, clock or network."""
