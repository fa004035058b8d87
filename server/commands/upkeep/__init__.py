"""The operator's commands: backup, restore, check and doctor."""
