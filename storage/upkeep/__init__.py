"""What backing up, restoring and checking need of the databases and the disk."""
