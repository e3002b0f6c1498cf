"""The crowd page's routes, which only that page uses."""

from collections.abc import Mapping
from typing import Any

from flask import Flask, g, request

from stsfinegrain.senses.crowd.dispatch import Dispatcher
from stsfinegrain.senses.crowd.files import parse_answer
from stsfinegrain.web.app import page_app

_LARGEST_REQUEST = 1 << 18


def create_app(dispatcher: Dispatcher, secrets: Mapping[str, str] | None = None) -> Flask:
    """With `secrets`, a worker is known by one of those, and otherwise by the name they give."""
    app = page_app(__name__, largest_request=_LARGEST_REQUEST, users=secrets)

    def name() -> str:
        return request.args.get("worker", "") if secrets is None else g.user

    @app.get("/api/task")
    def task() -> dict[str, Any]:
        if not name():
            return {"worker": None}
        return dispatcher.next_task(name(), request.args.get("begun"))

    @app.post("/api/answer")
    def answer() -> dict[str, Any]:
        return {"in_time": dispatcher.receive(name(), parse_answer(request.data, "the answer"))}

    return app
