"""Reaching the app's own back end: webhooks, the before-send hook, its keys, and its mail server."""
