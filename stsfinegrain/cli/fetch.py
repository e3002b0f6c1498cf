"""`stsfinegrain fetch`: get other people's files ahead of working offline."""

from typing import TYPE_CHECKING

import click

from stsfinegrain.cli.output import format_option, show
from stsfinegrain.errors import InputError, ResourceError
from stsfinegrain.io.rendering import PrintedTable

if TYPE_CHECKING:
    from stsfinegrain.io.downloads import Download

_COLUMNS = ("name", "licence", "path")


@click.command()
@click.argument("names", nargs=-1)
@format_option
def command(names: tuple[str, ...], format: str) -> None:
    """Download and check corpora, tables and benchmarks: those in NAMES, or all."""
    offered = _offered()
    if unknown := [name for name in names if name.lower() not in offered]:
        raise InputError(f"Nothing to fetch as '{unknown[0]}'. Choose from: {', '.join(offered)}.")
    files = []
    failures: dict[str, str] = {}  # by file, since two names can share one
    for name in dict.fromkeys(map(str.lower, names or offered)):
        for download in offered[name]:
            if download.name in failures:
                continue
            try:
                path = str(download.fetch())
            except ResourceError as error:  # the others may still be had
                failures[download.name] = str(error)
            else:
                terms = {"licence": download.licence, "citation": download.citation}
                files.append({"name": name, "path": path, **terms})
    if files:
        rows = [[file[column] for column in _COLUMNS] for file in files]
        show(format, {"files": files}, PrintedTable(_COLUMNS, rows))
    if failures:
        raise ResourceError("\n".join(failures.values()))


def _offered() -> dict[str, tuple["Download", ...]]:
    from stsfinegrain.data.corpora.corpus import CORPORA
    from stsfinegrain.data.lexical.stemmer_tables import STEMMER_TABLES
    from stsfinegrain.normalizers.cst_lemmatizer import CST_RULES
    from stsfinegrain.senses.benchmarks import DOWNLOADS
    from stsfinegrain.senses.wiktionary import WIKTIONARY

    corpora = {name: known.downloads for name, known in CORPORA.items() if known.downloads}
    tables = {name: (download,) for name, download in STEMMER_TABLES.items()}
    return {**corpora, **tables, "cst": (CST_RULES,), **DOWNLOADS, "wiktionary": (WIKTIONARY,)}
