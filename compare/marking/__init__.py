"""Users' own code: load it, read its names, run it, and mark each part."""
