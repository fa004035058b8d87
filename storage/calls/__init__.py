"""Calls in MongoDB."""
