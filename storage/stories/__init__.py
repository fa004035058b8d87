"""Stories, their views and highlights, and the counters that rank the tray."""
