"""The `stsfinegrain` command: finds a subcommand, and turns errors into exit statuses.

Command files import the library inside their functions, which keeps `--help` quick.
"""

import atexit
import gc
import importlib
import io
import os
import signal
import sys
import warnings
from typing import Any, NoReturn

import click

from stsfinegrain._version import __version__
from stsfinegrain.cli.output import note
from stsfinegrain.errors import StsError, StsWarning

# Each is the `command` of the module of that name in this package.
COMMANDS = (
    *("evaluate", "benchmark", "reproduce", "compare"),
    *("train", "score", "explain", "search", "index", "dedupe"),
    *("normalize", "corpus", "annotate", "senses"),
    *("vectors", "frequencies", "fetch", "list"),
)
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
        return importlib.import_module(f"stsfinegrain.cli.{cmd_name}").command


@click.group(cls=_Commands)
@click.version_option(__version__, prog_name="stsfinegrain")
def root() -> None:
    """Semantic textual similarity for Serbian: how close two texts are in meaning, from 0 to 5."""


def main(arguments: list[str] | None = None, command: click.Command = root) -> NoReturn:
    """Run a command and exit: with 2 for what the user can fix, and 130 when interrupted."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    gc.set_threshold(50_000)  # importing and tokenizing make many objects, and hardly any cycle
    atexit.register(gc.freeze)  # spares a last sweep over them all
    with warnings.catch_warnings():
        warnings.simplefilter("always", StsWarning)
        warnings.showwarning = _once_each()
        sys.exit(_run(command, arguments))


def _run(command: click.Command, arguments: list[str] | None) -> int:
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
        note(f"Error: {error}")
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


def _once_each() -> Any:
    seen = set()

    def show(message: Warning, category: type[Warning], *_: Any, **__: Any) -> None:
        if str(message) not in seen:
            seen.add(str(message))
            note(f"{'Note' if issubclass(category, StsWarning) else 'Warning'}: {message}")

    return show
