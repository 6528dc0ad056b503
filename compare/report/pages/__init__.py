"""What each result says: a file for each page."""
