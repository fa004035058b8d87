"""Uploads, their processing, and who may fetch the files."""
