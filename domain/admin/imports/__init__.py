"""Importing users and chat history from another system."""
