"""The server of one page, whose routes answer only to a secret from the page's printed address."""

import hashlib
import logging
import mimetypes
import os
import socket
import threading
import webbrowser
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from secrets import compare_digest, token_urlsafe
from tempfile import TemporaryDirectory
from typing import Annotated

import msgspec
from flask import Blueprint, Flask, Response, abort, g, request
from werkzeug.exceptions import HTTPException
from werkzeug.serving import make_server, select_address_family

from stsfinegrain.errors import InputError, ResourceError
from stsfinegrain.io.atomic import OWNER_ONLY, write_text
from stsfinegrain.io.downloads import cache_dir
from stsfinegrain.io.files import check_version
from stsfinegrain.io.rendering import to_json

LOOPBACK = "127.0.0.1"

_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}


class _Links(msgspec.Struct, tag_field="format", tag="stsfinegrain-crowd-links"):
    version: int = 1
    secrets: dict[str, Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z0-9_-]{16,}\Z")]] = {}


def personal_secrets(names: Iterable[str], path: Path) -> dict[str, str]:
    """Return a secret for each name, whatever its case. The file lets links outlive a restart."""
    try:
        text = path.read_text("utf-8-sig") if path.exists() else "{}"
        links = msgspec.json.decode(text, type=_Links)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise InputError(f"{path}: {error}. Delete the file to get new links.") from None
    check_version(links.version, 1, path)
    spellings = {name.casefold(): name for name in links.secrets}
    names = [spellings.setdefault(name.casefold(), name) for name in names]
    secrets = {name: links.secrets.setdefault(name, token_urlsafe(18)) for name in names}
    write_text(path, to_json(msgspec.to_builtins(links), indent=1) + "\n", OWNER_ONLY)
    return secrets


def shared_secret(file: Path) -> dict[str, str]:
    """Return a file's one secret, with an empty name. It is in the cache, as folders get shared."""
    name = hashlib.sha256(os.fsencode(file.resolve())).hexdigest()[:32]
    return personal_secrets([""], cache_dir() / "pages" / f"{name}.json")


def page_app(module: str, secrets: Mapping[str, str], *, max_request_bytes: int) -> Flask:
    """Serve the `static` folder beside a module, and report errors as `{"error": message}`.

    Routes that are added later need one of the `secrets`, and find its name in `flask.g.user`.
    """
    mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain, which is not run
    app = Flask(module)
    app.register_blueprint(Blueprint("shared", __name__, "static", "/static/shared"))
    app.config["MAX_CONTENT_LENGTH"] = max_request_bytes
    app.register_error_handler(InputError, lambda error: ({"error": str(error)}, 400))
    app.register_error_handler(ResourceError, lambda error: ({"error": str(error)}, 503))
    app.register_error_handler(HTTPException, lambda e: ({"error": e.description}, e.code))

    @app.before_request
    def authenticate() -> None:
        """A browser never adds this header by itself, so it keeps out other web sites too."""
        if request.endpoint in ("page", "static", "shared.static"):
            return
        given = request.headers.get("Authorization", "").encode()
        for name, secret in secrets.items():
            if compare_digest(given, f"Bearer {secret}".encode()):
                g.user = name
                return
        abort(403, "This page needs its whole link, with the secret after the #.")

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    return app


def listen(host: str, port: int) -> socket.socket:
    """Take a port, or any free one for 0. Werkzeug would print and exit if it were in use."""
    try:
        return socket.create_server((host, port), family=select_address_family(host, port))
    except OSError as error:
        hint = "" if host == LOOPBACK else " `host=` must be an address of this machine."
        raise ResourceError(
            f"Cannot listen on {host}, port {port}: {error.strerror}.{hint} "
            "Choose another port with `port=`, or give `port=0` for any free one."
        ) from error


def page_link(host: str, port: int, secret: str) -> str:
    """Return a page's address. A server on every interface goes by the machine's name.

    >>> page_link("::1", 8765, "secret")
    'http://[::1]:8765/#secret'
    """
    host = socket.gethostname() if host in ("0.0.0.0", "::") else host
    host = f"[{host}]" if ":" in host else host
    return f"http://{host}:{port}/#{secret}"


def serve(app: Flask, listener: socket.socket, link: str, folder: Path | None) -> None:
    """Answer requests until Ctrl-C. With a `folder` of the user's, open the `link` in a browser.

    The link goes through a private file there: any account can read a browser's command line,
    and a sandboxed browser has a /tmp of its own.
    """
    logging.getLogger("werkzeug").setLevel(logging.WARNING)  # or it logs a line for each key press
    host, port = listener.getsockname()[:2]
    with ExitStack() as stack:
        if folder:
            private = stack.enter_context(TemporaryDirectory(prefix=".stsfinegrain-", dir=folder))
            page = Path(private, "open.html").resolve()
            page.write_text(f'<meta http-equiv="refresh" content="0; url={link}">', "utf-8")
            # Some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=[page.as_uri()], daemon=True).start()
        make_server(host, port, app, threaded=True, fd=listener.fileno()).serve_forever()
