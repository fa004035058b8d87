"""The chat log and its projections in MongoDB."""
