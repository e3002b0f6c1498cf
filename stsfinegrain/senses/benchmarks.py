"""WordNet+ and CrowdClusters for English, one for Serbian, and those that users bring."""

import warnings
from dataclasses import dataclass

from stsfinegrain._typing import PathLike
from stsfinegrain.errors import InputError, StsWarning
from stsfinegrain.io.downloads import Download
from stsfinegrain.senses.croatian_wordnet import CROATIAN_WORDNET, read_synsets, reference_classes
from stsfinegrain.senses.wiktionary import WIKTIONARY, load_synonyms
from stsfinegrain.senses.wordsets import (
    paraphrases_of,
    read_paraphrase_sets,
    read_reference_clusters,
)

_FOLDER = "acocos/cluster_paraphrases/89621854c1defaae449127637c9967fe633c9c2e/data"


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
    """Each target's paraphrases, cut down to the words of its reference classes, and those."""

    name: str
    sets: dict[str, list[str]]
    reference: dict[str, list[list[str]]]

    @classmethod
    def load(cls, sets: PathLike, reference: PathLike, *, name: str | None = None) -> "Benchmark":
        """Read a file of paraphrase sets and one of reference clusters."""
        paraphrases, classes = read_paraphrase_sets(sets), read_reference_clusters(reference)
        kept = {}
        for target, words in paraphrases.items():
            classified = set().union(*classes.get(target, []))
            if scored := sorted(classified.intersection(paraphrases_of(target, words))):
                kept[target] = scored
        if not kept:
            raise InputError(
                f"{sets} and {reference} share no paraphrase of any target. "
                "Spell the targets and their words alike in both."
            )
        if left_out := sorted((paraphrases.keys() | classes.keys()) - kept.keys()):
            warnings.warn(
                f"Targets with no paraphrase in both {sets} and {reference} are left out: "
                f"{len(left_out):,}, such as '{left_out[0]}'.",
                StsWarning,
                stacklevel=2,
            )
        return cls(name or str(sets), kept, {target: classes[target] for target in kept})

    @property
    def words(self) -> set[str]:
        """Every word that is to be clustered."""
        return set().union(*self.sets.values())


def load_benchmark(name: str) -> Benchmark:
    """Return `wordnet+`, `crowdclusters` or `wordnet-hr`, downloading it if need be."""
    if name not in DOWNLOADS:
        raise InputError(f"Unknown benchmark '{name}'. Choose from: {', '.join(DOWNLOADS)}.")
    if name == "wordnet-hr":
        classes = reference_classes(read_synsets(CROATIAN_WORDNET.fetch()), load_synonyms())
        return Benchmark(name, {t: sorted(set().union(*c)) for t, c in classes.items()}, classes)
    sets, reference = (download.fetch() for download in DOWNLOADS[name])
    return Benchmark.load(sets, reference, name=name)
