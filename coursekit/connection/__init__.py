"""From settings to a client: hosted providers, the built-in model and its recordings."""

from coursekit.connection.client import connect
from coursekit.connection.replay import recordings_folder

__all__ = ["connect", "recordings_folder"]
