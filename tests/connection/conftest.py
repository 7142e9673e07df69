from tests.connection.fakes import dotenv, local, other_server, server

__all__ = ["dotenv", "local", "other_server", "server"]
