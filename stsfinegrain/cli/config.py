"""`--config`: a command's options in a TOML file."""

import json
import sys
from pathlib import Path
from typing import Any

import click

from stsfinegrain.cli.options import FILE
from stsfinegrain.errors import InputError


def _use_as_defaults(context: click.Context, _: click.Parameter, path: Path | None) -> None:
    if path is None:
        return
    options = {
        option.opts[0].removeprefix("--"): option
        for option in context.command.params
        if option.name != "config"
    }
    defaults = {}
    for key, value in _read(path).items():
        option = options.get(key.replace("_", "-"))
        if option is None:
            raise InputError(
                f"{path}: no option is named '{key}'. Choose from: {', '.join(options)}."
            )
        values = _as_typed(option, value, f"{path}, '{key}'")
        if len(values) != 1 and not option.multiple:
            raise InputError(f"{path}: '{key}' takes one value, and not a list.")
        try:
            for typed in values:
                option.type.convert(typed, None, context)
        except click.BadParameter as error:
            raise InputError(f"{path}, '{key}': {error.message}") from error
        defaults[str(option.name)] = values if option.multiple else values[0]
    context.default_map = defaults


def _read(path: Path) -> dict[str, Any]:
    from stsfinegrain.io.files import read_lines

    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib

    try:
        return tomllib.loads("\n".join(line for _, line in read_lines(path)))
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f'{path} is not valid TOML: {error}. Write lines such as model = ["joint"], and put '
            "a path with backslashes in single quotes."
        ) from error


def _as_typed(option: click.Parameter, value: Any, where: str) -> list[str]:
    """Return the values as they would be typed, so that the option's own checks apply."""
    if isinstance(value, dict):
        if option.name != "params":
            raise InputError(f"{where}: only `param` is a table. Write it as a value or a list.")
        return [
            f"{name}={item if item == 'none' else json.dumps(item, default=str)}"
            for name, items in value.items()
            for item in _items(items)
        ]
    if option.name == "columns":
        return [",".join(map(str, _items(value)))]
    return list(map(str, _items(value)))


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


config_option = click.option(
    "--config",
    type=FILE,
    is_eager=True,
    expose_value=False,
    callback=_use_as_defaults,
    help="A TOML file of these options. One that is also given here is taken from here.",
)
