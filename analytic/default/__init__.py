"""A model derived from the data, for users who bring none."""
