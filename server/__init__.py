"""The process: command line, settings, wiring and the HTTP adapter."""
