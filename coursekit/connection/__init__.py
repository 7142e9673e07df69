"""From settings to a client: hosted providers, the built-in model and its recordings."""
