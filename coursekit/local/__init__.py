"""The built-in model: its files, its prompt and its server."""
