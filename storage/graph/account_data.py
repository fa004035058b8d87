"""A person's own rows in this package's collections."""

from storage.own_rows import KEY_PREFIX, OwnRows, fields

AFFINITIES = OwnRows("affinities", KEY_PREFIX, fields("other_id story_views comments likes visits"))
