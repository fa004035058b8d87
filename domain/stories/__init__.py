"""Stories: posting, viewing, highlights, and the tray."""
