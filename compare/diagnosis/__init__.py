"""Why two answers differ: the known mistakes, and which of them fits."""
