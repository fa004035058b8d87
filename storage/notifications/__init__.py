"""Notifications, devices and the pushes between them in MongoDB."""
