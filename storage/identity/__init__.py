"""Accounts, profiles and logins in MongoDB."""
