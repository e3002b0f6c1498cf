"""Binding an app to an address."""

import os
import socket

from flask import Flask
from werkzeug.serving import BaseWSGIServer, WSGIRequestHandler, make_server, select_address_family

from stsfinegrain.errors import ResourceError

LOOPBACK = "127.0.0.1"


def listen(app: Flask, port: int, host: str = LOOPBACK) -> BaseWSGIServer:
    """Bind a server to a port, or to any free one for 0. It is not yet serving."""
    try:
        # Bound here, since Werkzeug would print and exit if the port were taken.
        listener = socket.create_server((host, port), family=select_address_family(host, port))
    except OSError as error:
        code = error.errno or 0  # a name that does not resolve has none above 0
        cause = os.strerror(code) if code > 0 else "no such address"
        hint = "" if host == LOOPBACK else " --host must be an address of this machine."
        raise ResourceError(
            f"Cannot listen on {host}, port {port}: {cause}.{hint} "
            "Choose another port with --port, or give --port 0 for any free one."
        ) from error
    with listener:
        return make_server(
            host, port, app, threaded=True, request_handler=_Quiet, fd=listener.fileno()
        )


def page_address(host: str, port: int) -> str:
    """Return the address to give a browser. A server on every interface goes by the machine's name.

    >>> page_address("::1", 8765)
    'http://[::1]:8765/'
    """
    if host in ("0.0.0.0", "::"):
        host = socket.gethostname()
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


class _Quiet(WSGIRequestHandler):
    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        """Log nothing: a line for each key press would bury the notes that matter."""
