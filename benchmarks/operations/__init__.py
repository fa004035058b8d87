"""Times every operation, over HTTP and a socket, on a small and a large data set."""
