"""Run a user's code and collect its answers. Nothing here decides a mark."""
