"""The course: `execute` runs a lesson, `site` makes the pages, and `handout` writes it all.

A cell's tag says who sees it.

    check      nobody: it asserts what the text says about the output
    exercise   the lesson, and again the answer key
    answer     the answer key alone
    reveal     the lesson, with its output folded away until the reader asks for it
"""
