"""What a user's code means: the table of names, and the one binder that applies it."""
