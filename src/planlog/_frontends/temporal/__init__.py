"""Plans on Temporal. It delivers and retries; the run's key and the ledger keep each effect at most once."""
