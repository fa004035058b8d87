"""Every MongoDB and Redis command."""
