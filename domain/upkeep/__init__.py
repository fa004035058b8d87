"""Backing up, restoring and checking a whole deployment."""
