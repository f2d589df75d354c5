"""Runs a bot under limits on time, memory and output, for `arena grade`. It is not a sandbox.

A long-lived worker process supervises one bot at a time. The bot runs in a child of it, the host.
"""
