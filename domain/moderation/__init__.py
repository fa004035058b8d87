"""Reports, removal, bans, the audit log, and checks on what people write."""
