"""Builds the lessons: `execute` runs one script as a notebook, and `publish` writes the pages.

A cell's tag says who sees it.

    check      nobody: it asserts what the text says about the output
    exercise   the lesson, and again the answer key
    answer     the answer key alone
    reveal     the lesson, with its output folded away until the reader asks for it
"""
