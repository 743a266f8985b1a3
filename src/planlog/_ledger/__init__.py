"""The append-only, hash-chained record of runs, releases, attempts and receipts."""
