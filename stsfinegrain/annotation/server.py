"""The annotation page and its JSON routes."""

import hashlib
from typing import Any

from flask import Flask, request

from stsfinegrain.annotation.guidelines import Guidelines
from stsfinegrain.annotation.session import ConflictError, Session, Snapshot
from stsfinegrain.errors import InputError
from stsfinegrain.web.server import page_app

_CHANGE_FIELDS = ("document", "previous", "mark")

Json = dict[str, Any]


def create_app(session: Session, guidelines: Guidelines, secrets: dict[str, str]) -> Flask:
    """Build the routes that docs/annotation.md describes."""
    app = page_app(__name__, secrets, max_request_bytes=4096)
    app.register_error_handler(ConflictError, lambda error: ({"error": str(error)}, 409))
    scale = [{"score": n, "meaning": guidelines.meanings.get(n, ())} for n in guidelines.scale]
    shown = {"scale": scale, "notes": guidelines.notes}
    digest = hashlib.sha256(ascii(shown).encode()).hexdigest()[:32]  # so a page can tell a change

    def state(snapshot: Snapshot) -> Json:
        return {
            "document": snapshot.document,
            "guidelines": digest,
            "marks": [entry.mark for entry in snapshot.entries],
            "notice": snapshot.notice,
        }

    @app.get("/api/v1/file")
    def whole_file() -> Json:
        snapshot = session.snapshot()
        pairs = [(entry.a, entry.b) for entry in snapshot.entries]
        return state(snapshot) | {"name": session.path.name, "pairs": pairs} | shown

    @app.get("/api/v1/marks")
    def marks() -> Json:
        return state(session.snapshot())

    @app.put("/api/v1/marks/<int:number>")
    def set_mark(number: int) -> Json:
        body = request.get_json()
        fields = body if isinstance(body, dict) else {}
        if not all(isinstance(fields.get(name), str) for name in _CHANGE_FIELDS):
            raise InputError(f"Send a JSON object with the strings {', '.join(_CHANGE_FIELDS)}.")
        if fields.get("guidelines", digest) != digest:
            raise ConflictError("The score was given under another scale or other guidelines.")
        document, previous, mark = (fields[name] for name in _CHANGE_FIELDS)
        return state(session.set_mark(document, number, previous, mark))

    return app
