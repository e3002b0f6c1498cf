"""WordNet+ and CrowdClusters for English, one for Serbian, and those that users bring."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from stsfinegrain._typing import PathLike
from stsfinegrain.errors import InputError, warn
from stsfinegrain.io.downloads import Download
from stsfinegrain.senses import wordsets
from stsfinegrain.senses.wiktionary import WIKTIONARY, entry_key, load_synonyms

_FOLDER = "acocos/cluster_paraphrases/89621854c1defaae449127637c9967fe633c9c2e/data"
CROATIAN_WORDNET = Download(
    name="lexicons/wn-data-hrv.tab",
    address="omwn/omw-data/f75be19ec590da12a7a5665e361690b5badb7a25/wns/hrv/wn-data-hrv.tab",
    sha256="640879334f5a801a39aff42e274db58c96c5621f53ec5c7e9c2beb1cd77c9f7c",
    licence="CC BY 3.0",
    citation="the Croatian WordNet (CESAR project), as in the Open Multilingual Wordnet.",
)
_MIN_WORDS = 5


def _download(folder: str, file: str, sha256: str) -> Download:
    return Download(
        name=f"senses/{file}",
        address=f"{_FOLDER}/{folder}/{file}",
        sha256=sha256,
        licence="none stated",
        citation="A. Cocos and C. Callison-Burch, Clustering Paraphrases by Word Sense, NAACL 2016",
    )


# Each benchmark's paraphrase sets, and then its reference clusters.
DOWNLOADS = {
    "wordnet+": (
        _download(
            "pp",
            "combined_semeval_handpicked_multiword_xxxl_PPDB2.0Score_plusself_wnfilt.ppsets",
            "73098c4968e883a78e362230e8a36be30dcf13bc779a0d39df222ebe4c2fe441",
        ),
        _download(
            "gold",
            "wordnet_eval_targets.wngold",
            "39f65cffe6f3c3dcb22f117e7c7dac96c5dc2d5a869bf200aa01088865b0e17a",
        ),
    ),
    "crowdclusters": (
        _download(
            "pp",
            "semeval_tgtlist_rand80_multiword_xxl_PPDB2.0Score_plusself.ppsets",
            "b1d591f854bedb62de4eff2bb039c298475ddaf62cbecc20b5c5ddc508ed57a8",
        ),
        _download(
            "gold",
            "crowd_eval_targets.crowdgold",
            "201be725143c022699c691c82b6d635f8b321df88bd3606a4c174087c97d544c",
        ),
    ),
    "wordnet-hr": (WIKTIONARY, CROATIAN_WORDNET),
}


@dataclass(frozen=True)
class Benchmark:
    """Paraphrase sets, and the clusters that people made of them.

    Args:
        name: What tables call it.
        sets: Each target's paraphrases, cut down to the words of its reference classes.
        reference: Each target's classes, which may overlap.
    """

    name: str
    sets: dict[str, list[str]]
    reference: dict[str, list[list[str]]]

    @classmethod
    def load(cls, sets: PathLike, reference: PathLike, *, name: str | None = None) -> "Benchmark":
        """Read a benchmark of your own.

        Args:
            sets: A file of paraphrase sets.
            reference: A file of reference clusters.
            name: What tables call it; by default, the path of `sets`.

        Returns:
            The targets that have a paraphrase in both files.
        """
        paraphrases = wordsets.read_paraphrase_sets(sets)
        classes = wordsets.read_reference_clusters(reference)
        kept = {}
        for target, words in paraphrases.items():
            classified = set().union(*classes.get(target, []))
            if scored := sorted(classified.intersection(wordsets.paraphrases_of(target, words))):
                kept[target] = scored
        if not kept:
            raise InputError(
                f"{sets} and {reference} share no paraphrase of any target. "
                "Spell the targets and their words alike in both."
            )
        if left_out := sorted((paraphrases.keys() | classes.keys()) - kept.keys()):
            warn(
                f"Targets with no paraphrase in both {sets} and {reference} are left out: "
                f"{len(left_out):,}, such as '{left_out[0]}'."
            )
        return cls(name or str(sets), kept, {target: classes[target] for target in kept})

    @property
    def words(self) -> set[str]:
        """Every word that is to be clustered."""
        return set().union(*self.sets.values())


def load_benchmark(name: str) -> Benchmark:
    """Load a published benchmark, downloading it on first use.

    Args:
        name: `wordnet+` or `crowdclusters` for English, or `wordnet-hr` for Serbian.

    Returns:
        The benchmark.
    """
    if name not in DOWNLOADS:
        raise InputError(f"Unknown benchmark '{name}'. Choose from: {', '.join(DOWNLOADS)}.")
    if name == "wordnet-hr":
        classes = reference_classes(read_synsets(CROATIAN_WORDNET.fetch()), load_synonyms())
        return Benchmark(name, {t: sorted(set().union(*c)) for t, c in classes.items()}, classes)
    sets, reference = (download.fetch() for download in DOWNLOADS[name])
    return Benchmark.load(sets, reference, name=name)


def read_synsets(path: PathLike) -> dict[str, list[str]]:
    """Return the lemmas of each synset in the Croatian WordNet, by its number, such as `0193-n`."""
    synsets = defaultdict(list)
    for _, line in wordsets.filled_lines(path):
        if not line.startswith("#"):
            synset, _, lemma = line.split("\t")
            synsets[synset].append(lemma)
    return synsets


def reference_classes(
    synsets: Mapping[str, list[str]], synonyms: Mapping[str, Sequence[str]]
) -> dict[str, list[list[str]]]:
    """Cut each target's synsets down to its synonyms. It needs two classes and five words."""
    found = defaultdict(list)
    for synset, lemmas in synsets.items():
        for word in (words := set(map(entry_key, lemmas))):
            if kept := words.intersection(synonyms.get(word, ())):
                found[f"{word}.{synset[-1]}"].append(sorted(kept))
    return {
        target: classes
        for target, classes in sorted(found.items())
        if len(set(map(tuple, classes))) > 1 and len(set().union(*classes)) >= _MIN_WORDS
    }
