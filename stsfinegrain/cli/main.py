"""The `stsfinegrain` command: finds a subcommand, and turns errors into exit statuses.

To keep `--help` quick, command files take the library's public names from the package, which loads
each on first use, and import its other parts inside their functions.
"""

import atexit
import gc
import importlib
import io
import os
import re
import signal
import sys
import warnings
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NoReturn

import click

from stsfinegrain._version import __version__
from stsfinegrain.cli.output import note
from stsfinegrain.errors import StsError, StsWarning
from stsfinegrain.io.atomic import withheld, withholding

# Each command, with the module of this package that has it.
COMMANDS = {
    **dict.fromkeys(["score", "explain"], "score"),
    "search": "search",
    **dict.fromkeys(["index", "threshold"], "index"),
    "dedupe": "dedupe",
    "train": "train",
    **dict.fromkeys(["evaluate", "benchmark", "reproduce", "compare"], "evaluate"),
    "corpus": "corpus",
    "annotate": "pages",
    "senses": "senses",
    **dict.fromkeys(["normalize", "vectors", "frequencies", "fetch"], "resources"),
    "list": "list",
}
_SETTINGS: dict[str, Any] = {
    "help_option_names": ["-h", "--help"],
    "show_default": True,
    "max_content_width": 100,
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        found = vars(importlib.import_module(f"stsfinegrain.cli.{COMMANDS[cmd_name]}")).values()
        command = next(c for c in found if isinstance(c, click.Command) and c.name == cmd_name)
        command.short_help = str(command.help).partition("\n")[0]  # which click would cut short
        return command


@click.group(cls=_Commands)
@click.version_option(__version__, prog_name="stsfinegrain")
def root() -> None:
    """Semantic textual similarity for Serbian: how close two texts are in meaning, from 0 to 5."""


def main(arguments: list[str] | None = None, command: click.Command = root) -> NoReturn:
    """Run a command and exit: with 2 for what the user can fix, and 130 when interrupted."""
    arguments = sys.argv[1:] if arguments is None else arguments
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    gc.set_threshold(50_000)  # importing and tokenizing make many objects, and hardly any cycle
    atexit.register(gc.freeze)  # spares a last sweep over them all
    with warnings.catch_warnings(), withholding(_private_bits(arguments)):
        warnings.simplefilter("always", StsWarning)
        name_flags = partial(_with_flags, command, arguments)
        warnings.showwarning = _once_each(name_flags)
        sys.exit(_run(command, arguments, name_flags))


def _private_bits(arguments: list[str]) -> int:
    """No output is more readable than a file that the command names, or than standard input."""
    return withheld(0, *arguments, *(argument.partition("=")[2] for argument in arguments))


def _with_flags(command: Any, arguments: list[str], message: object) -> str:
    """Turn the library's `name=` and `name=value` into the running command's options."""
    for word in arguments:
        if isinstance(command, click.Group):
            command = command.get_command(click.Context(command), word) or command
    options = [option for option in command.params if isinstance(option, click.Option)]
    flags = {flag[2:].replace("-", "_"): flag for option in options for flag in option.opts}
    flags |= {option.name: option.opts[0] for option in options}
    negated = {option.name: flag for option in options for flag in option.secondary_opts}

    def as_flag(argument: re.Match[str]) -> str:
        name, value = argument[1], argument[2].strip("\"'")
        if name not in flags:
            return argument[0]
        if value == "False" and name in negated:
            return negated[name]
        return flags[name] if value in ("", "True") else f"{flags[name]} {value}"

    return re.sub(r"`(\w+)=([^`]*)`", as_flag, str(message))


def _run(command: click.Command, arguments: list[str], name_flags: Callable[[object], str]) -> int:
    try:
        # On Windows, click would expand %NAME%, $NAME and * inside the user's texts.
        status = command.main(
            arguments, standalone_mode=False, windows_expand_args=False, **_SETTINGS
        )
        sys.stdout.flush()
        return status or 0
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except (click.Abort, KeyboardInterrupt) as error:
        if isinstance(error.__cause__, EOFError):  # which click takes for Ctrl-D at a prompt
            note(f"Error: A file ended too early ({error.__cause__}). It may be damaged.")
            return 2
        note("Interrupted.")
        return 128 + signal.SIGINT
    except MemoryError:
        note("Error: Out of memory. Give fewer or shorter texts, or fewer --jobs.")
        return 2
    except StsError as error:
        note(f"Error: {name_flags(error)}")
        return 2
    except BrokenPipeError:
        _drop_unwritten_output()
        return 1
    except OSError as error:
        note(f"Error: {error.filename or 'Cannot read or write'}: {error.strerror or error}.")
        _drop_unwritten_output()
        return 2


def _drop_unwritten_output() -> None:
    """Keep Python from failing on the same output again as it exits."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _once_each(name_flags: Callable[[object], str]) -> Any:
    @cache
    def show(message: str, is_ours: bool) -> None:
        note(f"Note: {name_flags(message)}" if is_ours else f"Warning: {message}")

    return lambda message, category, *_, **__: show(str(message), issubclass(category, StsWarning))
