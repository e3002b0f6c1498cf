"""`stsfinegrain list`."""

import inspect
from typing import Any

import click

from stsfinegrain.cli.options import plugin_option
from stsfinegrain.cli.output import format_option, show
from stsfinegrain.data.bundled_resources import SCORERS
from stsfinegrain.errors import StsError
from stsfinegrain.io.rendering import PrintedTable

_KINDS = ("models", "normalizers", "taggers", "corpora", "scorers")


@click.command("list")
@click.argument("kind", type=click.Choice(_KINDS), required=False)
@plugin_option
@format_option
def command(kind: str | None, format: str) -> None:
    """Name the models, normalizers, taggers, corpora and bundled scorers."""
    found = {name: _entries(name) for name in ([kind] if kind else _KINDS)}
    tables = [
        PrintedTable(
            [name, "description"],
            [[entry["name"], entry["description"]] for entry in entries],
            notes=[_parameters(entry) for entry in entries if entry.get("params")],
        )
        for name, entries in found.items()
    ]
    show(format, found, *tables)


def _entries(kind: str) -> list[dict[str, Any]]:
    from stsfinegrain.data.tasks import CORPORA
    from stsfinegrain.models.catalog import MODELS, make_model
    from stsfinegrain.normalizers.base import NORMALIZERS, TAGGERS

    if kind == "scorers":
        return [{"name": name, "description": text} for name, text in SCORERS.items()]
    if kind == "corpora":
        return [
            {"name": name, "description": f"{known.description} ({known.licence})"}
            for name, known in CORPORA.items()
        ]
    registry: Any = {"models": MODELS, "normalizers": NORMALIZERS, "taggers": TAGGERS}[kind]
    entries = []
    for name in registry.names():
        entry: dict[str, Any] = {"name": name}
        try:
            entry["description"] = inspect.cleandoc(registry.get(name).__doc__ or "").split("\n")[0]
            if kind == "models":
                params = make_model(name).get_params(deep=False)
                entry["params"] = {key: str(value) for key, value in params.items()}
        except StsError as error:  # one broken package should not hide the others
            entry["description"] = str(error)
        entries.append(entry)
    return entries


def _parameters(entry: dict[str, Any]) -> str:
    return f"{entry['name']}: " + " ".join(f"{k}={v}" for k, v in entry["params"].items())
