"""Decoding and encoding. It runs in a process of its own; the server imports only `orders`."""
