"""Stories: telling, viewing, keeping, and the tray."""
