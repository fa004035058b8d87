"""The MongoDB and Redis that Hubbub runs itself when no URL is set."""
