"""Writes the clients' types from the server's operation table."""
