"""Figures, pages and files. Nothing here decides anything."""
