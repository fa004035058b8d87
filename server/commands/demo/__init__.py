"""`serve --demo`: a data folder of its own, with a fictional village in it."""
