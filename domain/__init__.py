"""The rules, a package per subject."""
