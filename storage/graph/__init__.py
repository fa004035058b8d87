"""Follows, friendships, blocks and private lists in MongoDB."""
