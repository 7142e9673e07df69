"""The Model Context Protocol: tools from other programs, and ours for them.

Start at client.py, which turns any server's tools into an agent's. server.py is
`coursekit mcp`. The other files are the plumbing under the client.
"""

from coursekit.mcp.client import McpClient
