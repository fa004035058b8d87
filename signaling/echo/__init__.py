"""The test call: a peer on the server that plays a caller's audio and video back."""
