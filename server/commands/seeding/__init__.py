"""`hubbub seed`: a believable, made-up data set of any size."""
