"""Who follows, befriends and blocks whom, and what each may therefore see."""
