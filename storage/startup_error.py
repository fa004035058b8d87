"""Apart from the other errors, so that the package build can fetch programs without a database driver."""


class StartupError(Exception):
    """A problem that the operator can fix. The message is shown as one line."""
