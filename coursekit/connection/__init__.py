"""From settings to a client: hosted providers, the built-in model and its recordings."""

from coursekit.connection.connecting import connect
from coursekit.connection.replay import recordings_folder
from coursekit.connection.saving import save_settings

__all__ = ["connect", "recordings_folder", "save_settings"]
