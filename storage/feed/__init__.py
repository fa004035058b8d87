"""Feed entries in MongoDB, and ranked snapshots in Redis."""
