"""Chats: the log, its projections and the operations on them."""
