"""What people did with posts, the vectors of posts, and the model that is live."""
