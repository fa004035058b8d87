"""Notifications: stored first, then sent to sockets, and pushed unless a socket confirms them."""
