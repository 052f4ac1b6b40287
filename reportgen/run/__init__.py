"""The build: which work is needed, and the worker processes that do it."""
