"""From settings to a client: hosted providers, the built-in model and its recordings."""

from coursekit.connection.client import connect

__all__ = ["connect"]
