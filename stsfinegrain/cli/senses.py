"""`stsfinegrain senses`: cluster paraphrases by word sense, score that, or have people do it."""

from collections.abc import Callable, Iterable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from stsfinegrain.cli.options import plugin_option
from stsfinegrain.cli.output import format_option, note, progress, show
from stsfinegrain.tables import Table

if TYPE_CHECKING:
    from stsfinegrain.senses.lexicon import Lexicon

_BENCHMARKS = ("wordnet+", "crowdclusters")
_METHODS = ("hgfc", "spectral")
_MEASURE = click.Choice(
    ["direct", "second-order", "jensen-shannon", "distributional", "translation"]
)
_LANGUAGE = click.Choice(["sr", "en"])
_FILES = ("vectors", "ppdb", "links", "translations")
_START_OPTIONS = ("workers", "agreement", "authors_rule", "language", "bogus_words", "seed")


def _file(name: str, help: str, **settings: Any) -> Any:
    return click.option(name, metavar="FILE", help=help, **settings)


def _flag(name: str, help: str) -> Any:
    return click.option(name, is_flag=True, help=help)


def _clustering_options(function: Callable[..., None]) -> Callable[..., None]:
    options = [
        _file("--vectors", "Word vectors. Serbian has bundled ones."),
        _file("--ppdb", "PPDB 2.0, gzipped or not."),
        _file("--links", "Unweighted links: on each line a word and its neighbours."),
        _file("--translations", "Tab-separated word, foreign phrase and probability."),
        click.option(
            "--normalizer", help="Gives the stems.", show_default="snowball; en: lancaster"
        ),
        click.option("--similarity", type=_MEASURE, help="The measure to cluster by."),
        click.option("--distance", type=_MEASURE, help="The measure that picks how many senses."),
        click.option(
            "--entailment/--no-entailment",
            default=None,
            show_default="on with --ppdb or --links",
            help="Weight the similarity by entailment.",
        ),
        click.option("--margin", default=0.01, help="HGFC: how near its best a further sense is."),
        _flag("--absolute-margin", "HGFC: subtract the margin, and do not take it as a share."),
        click.option(
            "--tries", default=10, help="HGFC: most starts, while no silhouette is above 0."
        ),
        _flag("--authors-spectral", "Use the scales and cluster counts of the authors' program."),
        _flag("--authors-silhouette", "Score two senses as 0, as the authors' program does."),
        click.option(
            "--seed",
            "random_state",
            type=click.IntRange(0),
            default=0,
            help="For every random step.",
        ),
        plugin_option,
        format_option,
    ]
    for option in reversed(options):
        function = option(function)
    return function


@click.group()
def command() -> None:
    """Cluster paraphrases by word sense."""


@command.command()
@click.argument("file", required=False)
@click.option("--word", "words", multiple=True, help="A target in FILE, or any word without FILE.")
@click.option("--neighbours", type=click.IntRange(1), default=20, help="Candidates for a --word.")
@click.option(
    "--method", type=click.Choice(_METHODS), default="spectral", help="hgfc lets senses overlap."
)
@click.option("--language", type=_LANGUAGE, default="sr", help="The language of the words.")
@_clustering_options
def cluster(
    file: str | None, words: tuple[str, ...], neighbours: int, format: str, **settings: Any
) -> None:
    """Split each target's paraphrases into senses.

    FILE has lines such as `list.n :: novine časopis drvo cvet`. With --word and no FILE, the
    word's nearest neighbours are its candidates.
    """
    if not (file or words):
        raise click.UsageError("Give a FILE of paraphrase sets, or --word.")
    if file and _given(["neighbours"]):
        raise click.UsageError("FILE gives the candidates. Leave out --neighbours, or FILE.")

    from stsfinegrain.senses.clustering import SenseClusterer
    from stsfinegrain.senses.wordsets import paraphrases_of, read_paraphrase_sets, select_targets

    resources = _take_resources(settings)
    clusterer = SenseClusterer(**settings)
    if file:
        sets = select_targets(read_paraphrase_sets(file), words)
    else:
        sets = _neighbour_sets(words, neighbours, resources)
    lexicon = _load_lexicon((paraphrases_of(*entry) for entry in sets.items()), resources)
    clusterer = clusterer.settle(lexicon)

    senses = {}
    with progress("Clustering targets") as report:
        for target, paraphrases in sets.items():
            senses[target] = clusterer.cluster(target, paraphrases, lexicon)
            report(len(senses), len(sets))
    show(format, senses, _sense_table(senses, clusterer.describe()))


@command.command()
@click.option(
    "--benchmark",
    "names",
    type=click.Choice(_BENCHMARKS),
    multiple=True,
    show_default="both",
    help="An English benchmark.",
)
@_file("--sets", "Your own paraphrase sets, in place of a benchmark.")
@_file("--reference", "The reference clusters for --sets.")
@click.option(
    "--method",
    "methods",
    type=click.Choice(_METHODS),
    multiple=True,
    show_default="both",
    help="A method to score.",
)
@_flag("--grid", "Try every similarity, distance and weighting that the resources allow.")
@click.option(
    "--language",
    type=_LANGUAGE,
    show_default="en; sr with --sets",
    help="The language of the words.",
)
@_clustering_options
def evaluate(
    names: tuple[str, ...],
    sets: str | None,
    reference: str | None,
    methods: tuple[str, ...],
    grid: bool,
    format: str,
    **settings: Any,
) -> None:
    """Give paired F and V-measure, beside three baselines."""
    if bool(sets) != bool(reference) or (sets and names):
        raise click.UsageError("Give both --sets and --reference, or else --benchmark.")

    from stsfinegrain.senses import evaluation
    from stsfinegrain.senses.benchmarks import Benchmark, load_benchmark
    from stsfinegrain.senses.clustering import SenseClusterer

    resources = _take_resources(settings)
    resources["language"] = resources["language"] or ("sr" if sets else "en")
    clusterers = [SenseClusterer(method, **settings) for method in methods or _METHODS]
    if sets and reference:
        benchmarks = [Benchmark.load(sets, reference)]
    else:
        benchmarks = [load_benchmark(name) for name in dict.fromkeys(names or _BENCHMARKS)]

    has_resources = resources["language"] == "sr" or _given(_FILES)
    if has_resources or _given(["methods", "grid", *settings.keys() - {"random_state"}]):
        lexicon = _load_lexicon((benchmark.words for benchmark in benchmarks), resources)
        if grid:
            clusterers = [cell for each in clusterers for cell in evaluation.grid(each, lexicon)]
    else:
        note("Only the baselines are scored. For the methods, give --vectors, --ppdb or --links.")
        clusterers, lexicon = [], None

    results = []
    for benchmark in benchmarks:
        with progress(f"Clustering {benchmark.name}") as report:
            result = evaluation.evaluate_senses(
                benchmark,
                clusterers,
                lexicon,
                random_state=settings["random_state"],
                progress=report,
            )
        results.append(result)
    show(format, {"results": list(map(asdict, results))}, evaluation.score_table(results))


@command.command()
@click.argument("state", type=click.Path(dir_okay=False, path_type=Path))
@_file("--start", "Begin a job on these paraphrase sets.")
@_file("--answers", "Workers' filled copies of the batch.", multiple=True)
@_file("--batch", "Where to write the next batch.", show_default="STATE's name, .batch.jsonl")
@_file("--output", "Write the clusters so far as reference clusters.")
@click.option("--workers", default=6, help="Accepted answers that close a round.")
@click.option("--agreement", default="0.6", metavar="SHARE", help="The share of them that decides.")
@_flag("--authors-rule", "Judge workers by the stricter rule of the authors' program.")
@click.option("--language", type=_LANGUAGE, default="sr", help="The language of the bogus words.")
@_file("--bogus-words", "Your own unrelated words, to plant in the batches.")
@click.option("--seed", default=0, help="For the choice of bogus words.")
@format_option
def crowd(
    state: Path,
    start: str | None,
    answers: tuple[str, ...],
    batch: str | Path | None,
    output: str | None,
    format: str,
    **rules: Any,
) -> None:
    """Consolidate workers' answers, and write the next batch to sort.

    STATE is the job's file. Make it with --start, which also fixes the rules. Then give each
    round's --answers, until every target is done.
    """
    batch = batch or state.with_suffix(".batch.jsonl")
    _check_apart([state, batch, output], [start, rules["bogus_words"], *answers])
    if not start and (fixed := _given(_START_OPTIONS)):
        raise click.UsageError(f"--{fixed[0].replace('_', '-')} goes with --start. Leave it out.")

    from stsfinegrain.senses.crowd import files
    from stsfinegrain.senses.wordsets import write_reference_clusters

    with files.sole_use(state):
        if start and state.exists():
            raise click.UsageError(f"{state} exists. Leave out --start, or name a new file.")
        job = files.start_job(start, **rules) if start else files.load_job(state)
        fates = [files.receive_answers(job, path) for path in answers]
        files.save_job(job, state)
        files.write_batch(job, batch)
        if output:
            write_reference_clusters({t: s.clusters for t, s in job.targets.items()}, output)

    for path, counts in zip(answers, fates, strict=True):
        summary = ", ".join(f"{count} {fate}" for fate, count in sorted(counts.items()))
        note(f"{path}: {summary or 'no answers'}.")
    is_done = all(sorting.phase == "done" for sorting in job.targets.values())
    note("Every target is done." if is_done else f"The batch to sort is in {batch}.")
    show(format, job.summary(), job.table())


def _given(names: Iterable[str]) -> list[str]:
    """Return those of the parameters that the user has typed."""
    source = click.get_current_context().get_parameter_source
    return [name for name in names if source(name) is ParameterSource.COMMANDLINE]


def _take_resources(settings: dict[str, Any]) -> dict[str, Any]:
    """Take out the lexicon's settings, which leaves the clusterer's."""
    return {name: settings.pop(name) for name in ("language", "normalizer", *_FILES)}


def _load_lexicon(word_sets: Iterable[Iterable[str]], resources: dict[str, Any]) -> "Lexicon":
    from stsfinegrain.senses.lexicon import Lexicon

    with progress("Reading PPDB lines" if resources["ppdb"] else "Reading") as report:
        return Lexicon.load(set().union(*word_sets), **resources, progress=report)


def _neighbour_sets(
    words: Iterable[str], count: int, resources: dict[str, Any]
) -> dict[str, list[str]]:
    from stsfinegrain.data.vectors import Vectors
    from stsfinegrain.senses.lexicon import Lexicon

    if resources["vectors"]:  # any word can be a neighbour, so all are read, and only once
        resources["vectors"] = Vectors.load(resources["vectors"])
    lexicon = Lexicon(**{name: resources[name] for name in ("language", "normalizer", "vectors")})
    return {word: lexicon.neighbours(word, count) for word in words}


def _sense_table(senses: dict[str, list[list[str]]], title: str) -> Table:
    rows: list[list[Any]] = []
    for target, clusters in senses.items():
        numbered = [[target, n, " ".join(words)] for n, words in enumerate(clusters, 1)]
        rows += numbered or [[target, None, None]]
    return Table(["target", "sense", "paraphrases"], rows, title=title)


def _check_apart(written: list[Any], read: list[Any]) -> None:
    taken = {Path(path).resolve() for path in read if path}
    for path in filter(None, written):
        if Path(path).resolve() in taken:
            raise click.UsageError(f"{path} would be written over. Work on a copy with a new name.")
        taken.add(Path(path).resolve())
