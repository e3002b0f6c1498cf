"""A Flask app that serves one page, and answers only those who may use it."""

import mimetypes
import re
import secrets
from collections.abc import Mapping
from pathlib import Path

from flask import Flask, Response, abort, g, request, send_from_directory
from werkzeug.exceptions import HTTPException

from stsfinegrain.errors import InputError, ResourceError

_SHARED_FILES = Path(__file__).with_name("static")
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")  # any port, for an SSH tunnel
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def page_app(module: str, *, largest_request: int, users: Mapping[str, str] | None = None) -> Flask:
    """Serve the `static` folder beside a module, and report errors as `{"error": message}`.

    Without `users`, only this machine's own page is answered. With a secret for each user's name,
    any machine is, but routes under `/api/` need a secret, and find its owner in `flask.g.user`.
    """
    mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain, which is not run
    app = Flask(module)
    app.config["MAX_CONTENT_LENGTH"] = largest_request
    app.before_request(_refuse_other_sites if users is None else lambda: _identify(users))
    app.after_request(_add_headers)
    app.register_error_handler(InputError, lambda error: ({"error": str(error)}, 400))
    app.register_error_handler(ResourceError, lambda error: ({"error": str(error)}, 503))
    app.register_error_handler(HTTPException, lambda e: ({"error": e.description}, e.code))

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.get("/static/shared/<name>")
    def shared_file(name: str) -> Response:
        return send_from_directory(_SHARED_FILES, name)

    return app


def _refuse_other_sites() -> None:
    """Any web page can make a browser call loopback, also under its own name by rebinding DNS."""
    host = request.headers.get("Host", "")
    if not _OWN_HOST.fullmatch(host):
        abort(403, "This server answers only as 127.0.0.1 or localhost.")
    origin = request.headers.get("Origin", f"http://{host}")
    site = request.headers.get("Sec-Fetch-Site", "none")
    if origin != f"http://{host}" or site not in ("same-origin", "none"):
        abort(403, "Requests from other sites are refused. Type the address into the browser.")


def _identify(users: Mapping[str, str]) -> None:
    """A browser never adds this header by itself, so other sites need no check of their own."""
    if request.endpoint in ("page", "static", "shared_file"):
        return
    given = request.headers.get("Authorization", "").encode()
    for name, secret in users.items():
        if secrets.compare_digest(given, f"Bearer {secret}".encode()):
            g.user = name
            return
    abort(403, "This page needs your own link. Open the whole of it, or ask for a new one.")


def _add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response
