"""What people's text means, by Unicode's rules: its length, its words, and the mentions, hashtags and links in it.

Search terms, hashtags' pages, the keys of usernames and the places of entities are stored. A change here that alters
any of them needs a migration, as in `domain/admin/upgrade.py`.
"""
