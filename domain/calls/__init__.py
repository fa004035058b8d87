"""The shapes of a call, which `sync` also carries. The rules are in `signaling/`."""
