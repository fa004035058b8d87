"""Explore, and ranking that learns from what people do."""
