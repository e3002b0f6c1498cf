"""The annotation page and its JSON routes, for a browser on this machine only."""

import mimetypes
import os
import re
import socket
from typing import Any

from flask import Flask, Response, abort, request
from werkzeug.exceptions import HTTPException
from werkzeug.serving import BaseWSGIServer, WSGIRequestHandler, make_server

from stsfinegrain.annotation.guidelines import Guidelines
from stsfinegrain.annotation.session import ConflictError, Session, Snapshot
from stsfinegrain.errors import InputError, ResourceError, StsError

LOOPBACK = "127.0.0.1"

_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")  # any port, for an SSH tunnel
_CHANGE_FIELDS = ("document", "previous", "mark")
_LARGEST_REQUEST = 4096
_STATUSES = {InputError: 400, ConflictError: 409, ResourceError: 503}
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}

Json = dict[str, Any]


def create_app(session: Session, guidelines: Guidelines) -> Flask:
    """Build the routes that docs/annotation.md describes."""
    mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain, which is not run
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = _LARGEST_REQUEST
    app.before_request(_refuse_other_sites)
    app.after_request(_add_headers)
    app.register_error_handler(StsError, lambda e: ({"error": str(e)}, _STATUSES[type(e)]))
    app.register_error_handler(HTTPException, lambda e: ({"error": e.description}, e.code))

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.get("/api/v1/file")
    def whole_file() -> Json:
        snapshot = session.snapshot()
        return _marks(snapshot) | {
            "name": session.path.name,
            "pairs": [(entry.a, entry.b) for entry in snapshot.entries],
            "scale": [
                {"score": score, "meaning": guidelines.meanings.get(score, ())}
                for score in guidelines.scale
            ],
            "notes": guidelines.notes,
        }

    @app.get("/api/v1/marks")
    def marks() -> Json:
        return _marks(session.snapshot())

    @app.put("/api/v1/marks/<int:number>")
    def set_mark(number: int) -> Json:
        body = request.get_json()
        fields = body if isinstance(body, dict) else {}
        if not all(isinstance(fields.get(name), str) for name in _CHANGE_FIELDS):
            raise InputError(f"Send a JSON object with the strings {', '.join(_CHANGE_FIELDS)}.")
        document, previous, mark = (fields[name] for name in _CHANGE_FIELDS)
        return _marks(session.set_mark(document, number, previous, mark))

    return app


def listen(app: Flask, port: int) -> BaseWSGIServer:
    """Bind a server to a loopback port, or to any free one for 0. It is not yet serving."""
    try:
        # Bound here, since Werkzeug would print and exit if the port were taken.
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise ResourceError(
            f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}. "
            "Choose another with --port, or give --port 0 for any free one."
        ) from error
    with listener:
        return make_server(
            LOOPBACK, port, app, threaded=True, request_handler=_Quiet, fd=listener.fileno()
        )


class _Quiet(WSGIRequestHandler):
    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        """Log nothing: a line for each key press would bury the notes that matter."""


def _refuse_other_sites() -> None:
    """Any web page can make a browser call loopback, also under its own name by rebinding DNS."""
    host = request.headers.get("Host", "")
    if not _OWN_HOST.fullmatch(host):
        abort(403, f"This server answers only as {LOOPBACK} or localhost.")
    origin = request.headers.get("Origin", f"http://{host}")
    site = request.headers.get("Sec-Fetch-Site", "none")
    if origin != f"http://{host}" or site not in ("same-origin", "none"):
        abort(403, "Requests from other sites are refused. Type the address into the browser.")


def _add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response


def _marks(snapshot: Snapshot) -> Json:
    return {
        "document": snapshot.document,
        "marks": [entry.mark for entry in snapshot.entries],
        "notice": snapshot.notice,
    }
