"""The machinery of the chat log: folding, group commit, projection and repair."""
