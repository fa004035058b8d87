"""Chats through the admin API."""
