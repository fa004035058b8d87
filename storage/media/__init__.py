"""Attachments in MongoDB, and their bytes in a folder or S3."""
