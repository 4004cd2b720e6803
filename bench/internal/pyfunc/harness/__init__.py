"""Grade a solution from outside its process.

The judge holds the tests and the solver holds the solution. Each has a sandbox of its own, and the host carries
their messages. The judge takes every message for the solution's own words: it is data, and never code or a verdict.
"""
