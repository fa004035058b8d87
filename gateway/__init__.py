"""Reaching devices: the Socket.IO adapter and fan-out across nodes."""
