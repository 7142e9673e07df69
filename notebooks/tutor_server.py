from mcp.server import MCPServer

server = MCPServer("tutors")


@server.tool()
def office_hours(tutor: str) -> str:
    """Say when a tutor is free to see students."""
    made_up = {"Ada": "Mondays at 10:00", "Omar": "Fridays at 14:00"}
    return made_up.get(tutor, "There is no such tutor.")


server.run()
