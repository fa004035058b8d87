"""Posts, comments, reactions, hashtags and locations in MongoDB."""
