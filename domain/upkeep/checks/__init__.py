"""`hubbub check`: compares all that is derived with what it is derived from."""
