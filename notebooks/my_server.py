# Lesson 12: write your MCP server here. tutor_server.py is an example.
