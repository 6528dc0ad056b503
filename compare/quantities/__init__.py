"""One module for each quantity of the regression, and so one judge for each.

Each module takes its right answer from `analytic`, and has the same three names:

    MISTAKES                    the known ways to get it wrong
    mistaken(problem, made)     what the formula gives with some of those mistakes made
    judge(problem, claimed)     a `Finding`: right, wrong or inconclusive, and the likely mistake

A claim, a user's function and a PyMC model only supply `claimed`, a dict of arrays.
"""
