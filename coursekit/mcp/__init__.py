"""The Model Context Protocol: the course's tools as a server, and a client for notebooks."""

from coursekit.mcp.client import McpClient
