"""Find this computer's address, take a port, and run the app under waitress."""

import errno
import logging
import socket
import sys
from ipaddress import IPv4Address

import psutil
from flask import Flask
from waitress.server import create_server

from classroom.room import relay
from coursekit.errors import CoursekitError

EVERY_ADDRESS = "0.0.0.0"
THIS_COMPUTER = "127.0.0.1"
SPARE_THREADS = 8  # for checks, the board and the site, however busy the model is
MAX_CONNECTIONS = 2000
MAX_CONNECTIONS_ON_WINDOWS = 500  # Its `select` takes 512.
FILES_FOR_A_CONNECTION = 3  # its socket, what it sends and what it is sent
IDLE_SECONDS = 20


def local_addresses() -> list[str]:
    """Give this computer's addresses on its networks, with the busiest network first.

    That puts Wi-Fi or the cable before Docker's and the like. Nothing is sent.
    """
    states = psutil.net_if_stats()
    traffic = psutil.net_io_counters(pernic=True)

    received = {}
    for name, addresses in psutil.net_if_addrs().items():
        if name not in states or not states[name].isup:
            continue
        for each in addresses:
            if each.family != socket.AF_INET or IPv4Address(each.address).is_loopback:
                continue
            received[each.address] = traffic[name].bytes_recv if name in traffic else 0
    return sorted(received, key=received.__getitem__, reverse=True)


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port))
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise CoursekitError(
                f"Port {port} is taken, perhaps by another room. "
                "Stop that program, or choose another port with --port."
            ) from None
        raise CoursekitError(
            f"The room cannot listen on {host}, port {port}: {error.strerror}. "
            "Choose another --host or --port."
        ) from None


def allow_connections() -> int:
    """Raise this program's limit of open files, and give the connections that fit."""
    if sys.platform == "win32":
        return MAX_CONNECTIONS_ON_WINDOWS

    import resource

    wanted = MAX_CONNECTIONS * FILES_FOR_A_CONNECTION  # A Mac starts with 256.
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    allowed = wanted if most == resource.RLIM_INFINITY else min(wanted, most)
    resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, most))
    return allowed // FILES_FOR_A_CONNECTION


def serve(app: Flask, listener: socket.socket) -> None:
    """Answer requests until Ctrl-C."""
    # It warns of each request that waits for a thread, as many do when a class starts.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    create_server(
        app,
        sockets=[listener],
        threads=relay.MAX_AT_ONCE + SPARE_THREADS,
        connection_limit=allow_connections(),
        asyncore_use_poll=True,  # where there is one, as `select` stops at 1,024
        channel_timeout=IDLE_SECONDS,
        cleanup_interval=2,
        channel_request_lookahead=1,  # So it notices a learner who hangs up.
        max_request_header_size=32_000,
        # The app refuses a body that is a little too large, and says why in JSON.
        max_request_body_size=4 * relay.MAX_BODY_BYTES,
    ).run()
