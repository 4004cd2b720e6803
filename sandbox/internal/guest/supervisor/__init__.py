"""The part of a sandbox that runs inside it.

A supervisor talks to the host over standard input and output. It forks a worker, which holds the variables and runs
steps, and one child for each command. It runs on Python 3.8 and later with the standard library alone.

Start-up time matters, so these modules avoid `re`, `enum`, `typing` and whatever imports them (`json`, `signal`,
`socket`, `ctypes`), and use the C modules beneath instead.
"""
