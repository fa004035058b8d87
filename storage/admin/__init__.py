"""Reports, the audit log, backups and bulk loading."""
