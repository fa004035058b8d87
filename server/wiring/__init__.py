"""Builds the parts of a node, a module for each subject. `server/node.py` joins them."""
