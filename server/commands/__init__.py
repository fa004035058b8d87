"""What the commands of `server/cli.py` do, other than running a node."""
