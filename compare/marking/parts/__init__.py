"""Mark the answers: a file for each part of an implementation."""
