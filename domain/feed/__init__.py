"""Feeds: fan-out, ranking and paging."""
