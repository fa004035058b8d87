"""The layer reserved for call signalling, between the gateway and the rules."""
