"""The part of a sandbox that runs inside it.

A supervisor talks to the host over standard input and output. It forks a worker, which holds the variables and runs
steps, and one child for each command. The comment of the Go package sandbox/internal/session describes the protocol.

It runs on Python 3.8 and later with the standard library alone.

It uses public interfaces only, since the private ones change with each release. Start-up time matters, so a slow module
is imported where it is needed.
"""
