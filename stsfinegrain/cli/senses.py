"""`stsfinegrain senses`: cluster paraphrases by word sense, score that, or have people do it."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from stsfinegrain.cli import crowd
from stsfinegrain.cli.options import plugin_option
from stsfinegrain.cli.output import format_option, note, progress, show
from stsfinegrain.io.rendering import PrintedTable

if TYPE_CHECKING:
    from stsfinegrain.senses.lexicon import Lexicon

_BENCHMARKS = {"wordnet+": "en", "crowdclusters": "en", "wordnet-hr": "sr"}
_METHODS = ("hgfc", "spectral", "agglomerative")
_MEASURE = click.Choice(
    ["direct", "second-order", "jensen-shannon", "distributional", "translation"]
)
_LANGUAGE = click.Choice(["sr", "en"])
_RESOURCES = ("vectors", "ppdb", "links", "translations", "encoder", "wiktionary")
_AGGLOMERATIVE = ("threshold", "centering", "link_weight", "frame_weight")
_NOT_AGGLOMERATIVE = (
    *("similarity", "distance", "entailment", "margin", "absolute_margin", "tries"),
    *("authors_spectral", "authors_silhouette", "translations", "grid"),
)


def _file(name: str, help: str, **settings: Any) -> Any:
    return click.option(name, metavar="FILE", help=help, **settings)


def _flag(name: str, help: str) -> Any:
    return click.option(name, is_flag=True, help=help)


def _number(name: str, help: str) -> Any:
    return click.option(name, type=float, help=f"Agglomerative: {help}")


def _clustering_options(function: Callable[..., None]) -> Callable[..., None]:
    options = [
        _file("--vectors", "Word vectors. Serbian has bundled ones."),
        click.option(
            "--encoder", metavar="NAME|FOLDER", help="A sentence encoder, in place of --vectors."
        ),
        _flag("--wiktionary", "Serbian synonyms as the links, and as a --word's candidates."),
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
            show_default="on with links",
            help="Weight the similarity by entailment.",
        ),
        click.option("--margin", default=0.01, help="HGFC: how near its best a further sense is."),
        _flag("--absolute-margin", "HGFC: subtract the margin, and do not take it as a share."),
        click.option(
            "--tries", default=10, help="HGFC: most starts, while no silhouette is above 0."
        ),
        _flag("--authors-spectral", "Use the scales and cluster counts of the authors' program."),
        _flag("--authors-silhouette", "Score two senses as 0, as the authors' program does."),
        _number("--threshold", "the least mean similarity at which groups merge."),
        _number("--centering", "the share of a set's mean similarity added to the threshold."),
        _number("--link-weight", "how much links add to the cosine."),
        _number("--frame-weight", "the share of `to WORD` or `the WORD` in an encoded word."),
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


command.add_command(crowd.command)


@command.command()
@click.argument("file", required=False)
@click.option("--word", "words", multiple=True, help="A target in FILE, or any word without FILE.")
@click.option("--neighbours", type=click.IntRange(1), default=20, help="Candidates for a --word.")
@click.option(
    "--method",
    type=click.Choice(_METHODS),
    show_default="spectral; agglomerative with --encoder, --wiktionary or an option of its own",
    help="hgfc lets senses overlap, and agglomerative can find just one.",
)
@click.option("--language", type=_LANGUAGE, default="sr", help="The language of the words.")
@_clustering_options
def cluster(
    file: str | None, words: tuple[str, ...], neighbours: int, format: str, **settings: Any
) -> None:
    """Split each target's paraphrases into senses.

    FILE has lines such as `list.n :: novine časopis drvo cvet`. With --word and no FILE, the
    candidates are the word's nearest neighbours, or with --wiktionary its synonyms.
    """
    if not (file or words):
        raise click.UsageError("Give a FILE of paraphrase sets, or --word.")
    if file and _given(["neighbours"]):
        raise click.UsageError("FILE gives the candidates. Leave out --neighbours, or FILE.")
    if settings["wiktionary"] and _given(["neighbours"]):
        raise click.UsageError("--wiktionary gives the candidates. Leave out --neighbours, or it.")
    if settings["encoder"] and settings["language"] == "en" and not file:
        raise click.UsageError("An encoder offers no candidates. Give a FILE of paraphrase sets.")
    settings["method"] = settings["method"] or (
        "agglomerative" if _implies_agglomerative() else "spectral"
    )
    _check_options([settings["method"]])

    from stsfinegrain.senses.clustering import SenseClusterer
    from stsfinegrain.senses.wiktionary import synonym_sets
    from stsfinegrain.senses.wordsets import paraphrases_of, read_paraphrase_sets, select_targets

    resources = _take_resources(settings)
    clusterer = SenseClusterer(**settings)
    if file:
        sets = select_targets(read_paraphrase_sets(file), words)
    elif resources["wiktionary"]:
        sets = synonym_sets(words)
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
    type=click.Choice(list(_BENCHMARKS)),
    multiple=True,
    show_default="the two English ones",
    help="A benchmark. wordnet-hr is for Serbian.",
)
@_file("--sets", "Your own paraphrase sets, in place of a benchmark.")
@_file("--reference", "The reference clusters for --sets.")
@click.option(
    "--method",
    "methods",
    type=click.Choice(_METHODS),
    multiple=True,
    show_default="hgfc, spectral; agglomerative too with wordnet-hr, --encoder, --wiktionary or an "
    "option of its own",
    help="A method to score.",
)
@_flag("--grid", "Try every similarity, distance and weighting that the resources allow.")
@click.option(
    "--language",
    type=_LANGUAGE,
    show_default="the benchmark's; sr with --sets",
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
    """Give paired F and V-measure, beside three baselines.

    The agglomerative method's settings, unless given, are chosen on the other half of the targets.
    """
    if bool(sets) != bool(reference) or (sets and names):
        raise click.UsageError("Give both --sets and --reference, or else --benchmark.")
    names = tuple(dict.fromkeys(names)) or ("wordnet+", "crowdclusters")
    language, *others = {"sr"} if sets else {_BENCHMARKS[name] for name in names}
    if others:
        raise click.UsageError("wordnet-hr and the English benchmarks need a run each.")
    methods = methods or (
        _METHODS if _implies_agglomerative() or "wordnet-hr" in names else _METHODS[:2]
    )
    _check_options(methods)

    from stsfinegrain.senses import evaluation
    from stsfinegrain.senses.benchmarks import Benchmark, load_benchmark
    from stsfinegrain.senses.clustering import SenseClusterer

    resources = _take_resources(settings)
    resources["language"] = resources["language"] or language
    clusterers = [SenseClusterer(method, **settings) for method in methods]
    if sets and reference:
        benchmarks = [Benchmark.load(sets, reference)]
    else:
        benchmarks = [load_benchmark(name) for name in names]

    has_resources = resources["language"] == "sr" or _given(_RESOURCES)
    if has_resources or _given(["methods", "grid", *settings.keys() - {"random_state"}]):
        lexicon = _load_lexicon((benchmark.words for benchmark in benchmarks), resources)
        if grid:
            clusterers = [cell for each in clusterers for cell in evaluation.grid(each, lexicon)]
    else:
        note("Only baselines are scored. For more, give --vectors, --encoder, --ppdb or --links.")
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


def _given(names: Iterable[str]) -> list[str]:
    """Return those of the parameters that the user has typed."""
    source = click.get_current_context().get_parameter_source
    return [name for name in names if source(name) is ParameterSource.COMMANDLINE]


def _implies_agglomerative() -> bool:
    """Tell whether the options call for the agglomerative method, where none is named."""
    if _given(_AGGLOMERATIVE):
        return True
    return bool(_given(["encoder", "wiktionary"])) and not _given(_NOT_AGGLOMERATIVE)


def _check_options(methods: Collection[str]) -> None:
    """Refuse an option that would have no effect on the agglomerative method, or without it."""
    if "agglomerative" not in methods:
        idle = _given(_AGGLOMERATIVE)
    else:
        idle = _given(_NOT_AGGLOMERATIVE) if set(methods) == {"agglomerative"} else []
    if idle:
        raise click.UsageError(
            f"--{idle[0].replace('_', '-')} has no effect on {' or '.join(methods)}. "
            "Leave it out, or choose another --method."
        )


def _take_resources(settings: dict[str, Any]) -> dict[str, Any]:
    """Take out the lexicon's settings, which leaves the clusterer's."""
    return {name: settings.pop(name) for name in ("language", "normalizer", *_RESOURCES)}


def _load_lexicon(word_sets: Iterable[Iterable[str]], resources: dict[str, Any]) -> "Lexicon":
    from stsfinegrain.senses.lexicon import Lexicon

    steps = {"encoder": "encoding words", "ppdb": "reading PPDB lines"}
    doing = ", then ".join(step for name, step in steps.items() if resources[name]) or "reading"
    with progress(doing[0].upper() + doing[1:]) as report:
        return Lexicon.load(set().union(*word_sets), **resources, progress=report)


def _neighbour_sets(
    words: Iterable[str], count: int, resources: dict[str, Any]
) -> dict[str, list[str]]:
    from stsfinegrain.data.lexical.vectors import Vectors
    from stsfinegrain.senses.lexicon import Lexicon

    if resources["vectors"]:  # any word can be a neighbour, so all are read, and only once
        resources["vectors"] = Vectors.load(resources["vectors"])
    lexicon = Lexicon(**{name: resources[name] for name in ("language", "normalizer", "vectors")})
    return {word: lexicon.neighbours(word, count) for word in words}


def _sense_table(senses: dict[str, list[list[str]]], title: str) -> PrintedTable:
    rows: list[list[Any]] = []
    for target, clusters in senses.items():
        numbered = [[target, n, " ".join(words)] for n, words in enumerate(clusters, 1)]
        rows += numbered or [[target, None, None]]
    return PrintedTable(["target", "sense", "paraphrases"], rows, title=title)
