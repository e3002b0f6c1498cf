"""`stsfinegrain senses`: cluster paraphrases by word sense, score that, or have people do it."""

from collections.abc import Collection, Iterable
from dataclasses import asdict
from functools import partial
from typing import Any

import click

import stsfinegrain as sts
from stsfinegrain import senses
from stsfinegrain.cli.options import SEED, plugin_option, together, typed
from stsfinegrain.cli.output import format_option, note, progress, show
from stsfinegrain.cli.pages import crowd
from stsfinegrain.io.rendering import PrintedTable

_BENCHMARKS = {"wordnet+": "en", "crowdclusters": "en", "wordnet-hr": "sr"}
_METHODS = ("hgfc", "spectral", "agglomerative")
_MEASURES = ("direct", "second-order", "jensen-shannon", "distributional", "translation")
_LANGUAGE = click.Choice(["sr", "en"])
_SEED = "random_state"
_RESOURCES = ("vectors", "ppdb", "links", "translations", "encoder", "wiktionary")

_file = partial(click.option, metavar="FILE")
_flag = partial(click.option, is_flag=True)
_number = partial(click.option, type=float)
_measure = partial(click.option, type=click.Choice(_MEASURES))
_method = partial(click.option, "--method", type=click.Choice(_METHODS))
_clustering_options = together(
    _file("--vectors", help="Word vectors. Serbian has bundled ones."),
    _file("--encoder", metavar="NAME|FOLDER", help="A sentence encoder, in place of --vectors."),
    _flag("--wiktionary", help="Serbian synonyms as the links, and as a --word's candidates."),
    _file("--ppdb", help="PPDB 2.0, gzipped or not."),
    _file("--links", help="Unweighted links: on each line a word and its neighbours."),
    _file("--translations", help="Tab-separated word, foreign phrase and probability."),
    click.option("--normalizer", help="Gives the stems.", show_default="snowball; en: lancaster"),
    _number("--threshold", help="Agglomerative: the least mean similarity at which groups merge."),
    _number("--centering", help="Agglomerative: the share of a set's mean added to the threshold."),
    _number("--link-weight", help="Agglomerative: how much links add to the cosine."),
    _number("--frame-weight", help="Agglomerative: the share of `to WORD` in an encoded word."),
    _measure("--similarity", help="Spectral and HGFC: the measure to cluster by."),
    _measure("--distance", help="Spectral and HGFC: the measure that picks how many senses."),
    click.option(
        "--entailment/--no-entailment",
        default=None,
        show_default="on with --ppdb",
        help="Spectral and HGFC: weight the similarity by entailment.",
    ),
    _flag("--authors-silhouette", help="Spectral and HGFC: score two senses as 0."),
    _flag("--authors-spectral", help="Spectral: use the authors' scales and cluster counts."),
    click.option("--margin", default=0.01, help="HGFC: how near its best a further sense is."),
    _flag("--absolute-margin", help="HGFC: subtract the margin, and do not take it as a share."),
    click.option("--tries", default=10, help="HGFC: most starts, while no silhouette is above 0."),
    click.option("--seed", _SEED, type=SEED, default=0, help="For every random step."),
    plugin_option,
    format_option,
)


@click.group("senses", commands=[crowd])
def command() -> None:
    """Cluster paraphrases by word sense."""


@command.command()
@click.argument("file", required=False)
@click.option("--word", "words", multiple=True, help="A target in FILE, or any word without FILE.")
@click.option("--neighbours", type=click.IntRange(1), default=20, help="Most candidates per word.")
@_method(
    show_default="agglomerative, unless an option or the lack of vectors calls for another",
    help="hgfc lets senses overlap, and agglomerative can find just one.",
)
@click.option("--language", type=_LANGUAGE, default="sr", help="The language of the words.")
@_clustering_options
def cluster(
    file: str | None, words: tuple[str, ...], neighbours: int, format: str, **settings: Any
) -> None:
    """Split each target's paraphrases into senses.

    FILE has lines such as `list.n :: novine časopis drvo cvet`. With --word and no FILE, the
    candidates are the word's synonyms, or with --vectors its nearest neighbours.
    """
    if not (file or words):
        raise click.UsageError("Give a FILE of paraphrase sets, or --word.")
    if (file or settings["wiktionary"]) and typed(["neighbours"]):
        raise click.UsageError("FILE or --wiktionary gives the candidates. Leave out --neighbours.")

    from stsfinegrain.normalizers.wordlist import THESAURUS
    from stsfinegrain.senses.wiktionary import synonyms_of
    from stsfinegrain.senses.wordsets import paraphrases_of, read_paraphrase_sets, select_targets

    resources = {name: settings.pop(name) for name in ("language", "normalizer", *_RESOURCES)}
    clusterer = senses.SenseClusterer(**settings)
    if file:
        sets = select_targets(read_paraphrase_sets(file), words)
    elif resources["wiktionary"]:
        sets = {word: synonyms_of(word) for word in words}
    else:
        if resources["vectors"]:  # any word can be a neighbour, so all are read, and only once
            resources["vectors"] = sts.Vectors.load(resources["vectors"])
        elif not (resources["ppdb"] or resources["links"]):
            resources["links"] = THESAURUS
        source = senses.Lexicon(**{k: resources[k] for k in ("language", "normalizer", "vectors")})
        sets = {word: source.neighbours(word, neighbours) for word in words}
    lexicon = _load_lexicon((paraphrases_of(*entry) for entry in sets.items()), resources)
    clusterer = clusterer.settle(lexicon)
    _refuse_unused_options([str(clusterer.method)])

    clusters, rows = {}, []
    with progress("Clustering targets") as report:
        for target, paraphrases in sets.items():
            clusters[target] = clusterer.cluster(target, paraphrases, lexicon)
            found: list[list[Any]] = [[n, " ".join(s)] for n, s in enumerate(clusters[target], 1)]
            rows += [[target, *row] for row in found or [[None, None]]]
            report(len(clusters), len(sets))
    table = PrintedTable(["target", "sense", "paraphrases"], rows, title=clusterer.describe())
    show(format, clusters, table)


@command.command()
@click.option(
    "--benchmark",
    "names",
    type=click.Choice(list(_BENCHMARKS)),
    multiple=True,
    show_default="the two English ones",
    help="A benchmark. wordnet-hr is for Serbian.",
)
@_file("--sets", help="Your own paraphrase sets, in place of a benchmark.")
@_file("--reference", help="The reference clusters for --sets.")
@_method("methods", multiple=True, show_default="all that the resources allow", help="A method.")
@_flag("--grid", help="Try every similarity, distance and weighting that the resources allow.")
@click.option("--language", type=_LANGUAGE, help="By default the benchmark's, or sr with --sets.")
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

    from stsfinegrain.senses.clustering import METHODS, SenseClusterer
    from stsfinegrain.senses.evaluation import evaluate_senses, measure_grid, score_table

    resources = {name: settings.pop(name) for name in ("language", "normalizer", *_RESOURCES)}
    resources["language"] = resources["language"] or language
    has_vectors = resources["language"] == "sr" or typed(["vectors", "encoder"])
    if not (has_vectors or typed([*_RESOURCES, "methods", "grid", *settings.keys() - {_SEED}])):
        note("Only baselines are scored. For more, give --vectors, --encoder, --ppdb or --links.")
    elif not methods:
        methods = _METHODS if has_vectors else _METHODS[:2]
    _refuse_unused_options(methods)
    clusterers = [
        SenseClusterer(m, **{k: settings[k] for k in (*METHODS[m], _SEED)}) for m in methods
    ]
    own = [senses.Benchmark.load(sets, reference)] if sets and reference else []
    benchmarks = own or list(map(senses.load_benchmark, names))
    lexicon = _load_lexicon((each.words for each in benchmarks), resources) if methods else None
    if grid and lexicon:
        clusterers = [cell for each in clusterers for cell in measure_grid(each, lexicon)]

    run, results = partial(evaluate_senses, random_state=settings[_SEED]), []
    for benchmark in benchmarks:
        with progress(f"Clustering {benchmark.name}") as report:
            results.append(run(benchmark, clusterers, lexicon, progress=report))
    show(format, {"results": list(map(asdict, results))}, score_table(results))


def _refuse_unused_options(methods: Collection[str]) -> None:
    from stsfinegrain.senses.clustering import METHODS

    unused = set().union(*METHODS.values()).difference(*(METHODS[method] for method in methods))
    if set(methods) == {"agglomerative"}:
        unused |= {"translations", "grid"}
    if flags := typed(sorted(unused)):
        raise click.UsageError(
            f"{flags[0]} has no effect on {' or '.join(methods)}. "
            "Leave it out, or choose another --method."
        )


def _load_lexicon(word_sets: Iterable[Iterable[str]], resources: dict) -> "senses.Lexicon":
    with progress("Encoding words" if resources["encoder"] else "Reading lines") as report:
        return senses.Lexicon.load(set().union(*word_sets), **resources, progress=report)
