"""Calls: their states, the relay of WebRTC signals, TURN credentials and the test call."""
