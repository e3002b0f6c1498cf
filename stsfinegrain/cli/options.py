"""Options that several commands share."""

import json
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from stsfinegrain.cli.output import note
from stsfinegrain.data.bundled_resources import DEFAULT_SCORER
from stsfinegrain.plugins import load_plugin

Decorator = Callable[[Any], Any]
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
SEED = click.IntRange(0, 2**32 - 1)
READING = ("scores", "columns", "group", "skip_unscored", "sheet", "header")  # of `load_corpus`


def together(*options: Decorator) -> Decorator:
    """Join options into one decorator."""

    def decorator(function: Any) -> Any:
        for option in reversed(options):
            function = option(function)
        return function

    return decorator


def take(given: dict[str, Any], *names: str) -> dict[str, Any]:
    """Remove `table_options`, and options of these other names, from `given` and return them."""
    return {name: given.pop(name) for name in ("sheet", "header", *names)}


def typed(names: Iterable[str]) -> list[str]:
    """Return the flags of those of the running command's options that the user has typed."""
    source = click.get_current_context().get_parameter_source
    given = (name for name in names if source(name) is ParameterSource.COMMANDLINE)
    return [f"--{name.replace('_', '-')}" for name in given]


def _load_plugins(context: click.Context, option: click.Parameter, paths: list[Path]) -> None:
    for path in paths:
        load_plugin(path)


def _parse_params(
    context: click.Context, option: click.Parameter, given: list[str]
) -> dict[str, list[Any]]:
    params: dict[str, list[Any]] = {}
    for item in given:
        name, equals, value = item.partition("=")
        if not (name and equals):
            raise click.BadParameter(f"'{item}' is not NAME=VALUE, such as string_weight=0.5.")
        params.setdefault(name, []).append(_literal(value))
    return params


def _last_value(context: click.Context, option: click.Parameter, given: tuple[Any, ...]) -> Any:
    if len(set(given)) > 1:
        note(f"Note: {context.info_name} takes one {option.opts[0]}, so it uses {given[-1]}.")
    return given[-1] if given else None


def _literal(text: str) -> Any:
    words = {"true": True, "false": False, "none": None}
    try:
        return words[text.lower()] if text.lower() in words else json.loads(text)
    except ValueError:
        return text


plugin_option = click.option(
    "--plugin",
    type=FILE,
    multiple=True,
    is_eager=True,
    expose_value=False,
    callback=_load_plugins,
    help="A Python file that registers models, normalizers or taggers.",
)
scorer_options = together(
    click.option(
        "--model",
        metavar="NAME|FILE",
        default=DEFAULT_SCORER,
        help="A bundled scorer, which `stsfinegrain list` names, or a file from `train`.",
    ),
    click.option("--vectors", type=FILE, help="The model's vectors, if they have moved."),
    click.option("--frequencies", type=FILE, help="Its frequencies, if they have moved."),
    plugin_option,
)
table_options = together(
    click.option("--sheet", metavar="NAME|N", help="A workbook's sheet, if it has several."),
    click.option(
        "--header/--no-header", default=None, help="Whether the first row names the columns."
    ),
)
column_option = click.option(
    "--column", metavar="NAME|N", help="A table's column of texts, by name or by number from 1."
)
columns_option = click.option(
    "--columns", metavar="A,B[,SCORE]", help="The file's columns, by name or by number from 1."
)
scores_option = click.option(
    "--scores", type=FILE, help="Gold scores, one a line, for a corpus file that has none."
)
skip_unscored_option = click.option(
    "--skip-unscored", is_flag=True, help="Leave out a file's rows that lack a score or a text."
)
# These are some of a `Preprocessor`'s keyword arguments.
text_options = together(
    click.option(
        "--tokenizer",
        type=click.Choice(["reldi", "whitespace"]),
        default="reldi",
        help="`whitespace` keeps case and punctuation.",
    ),
    click.option("--pretokenized", is_flag=True, help="Take the tokens as they stand."),
    click.option("--negation", is_flag=True, help="Mark the token after a negation word."),
    click.option("--fold-diacritics/--keep-diacritics", help="Read c, č and ć (and so on) alike."),
    click.option(
        "--language", type=click.Choice(["sr", "en"]), default="sr", help="Serbian or English."
    ),
    plugin_option,
)
fitting_options = together(
    click.option(
        "--param",
        "params",
        metavar="NAME=VALUE",
        multiple=True,
        callback=_parse_params,
        help="Set a model's parameter; `stsfinegrain list` names them.",
    ),
    columns_option,
    click.option(
        "--group",
        metavar="COLUMN",
        show_default="pairs that shared texts link",
        help="Keep the pairs with the same value in this column in one fold.",
    ),
    skip_unscored_option,
    text_options,
    click.option(
        "--folding",
        type=click.Choice(["basic", "full", "ekavian"]),
        default="basic",
        help="`full` also reads markup, links, dates, amounts and emoji; `ekavian` ijekavian too.",
    ),
    click.option("--vectors", type=FILE, help="Your own word vectors."),
    click.option("--frequencies", type=FILE, help="Your own word counts."),
    click.option(
        "--keyed-by",
        type=click.Choice(["surface", "normalized"]),
        default="surface",
        help="Whether those files list words, or the normalizer's stems or lemmas.",
    ),
    click.option("--tagger", default="crf", help="The part-of-speech tagger, by name."),
)
# For an option that makes a grid in `evaluate`, so that repeating it elsewhere is not silent.
single_option = partial(click.option, multiple=True, callback=_last_value)
