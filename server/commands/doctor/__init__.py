"""`hubbub doctor`: tries everything that a deployment depends on."""
