"""Figures that others have published. None of them is computed here.

Those for STS.news.sr are from Batanović, Cvetanović and Nikolić, "Fine-grained Semantic Textual
Similarity for Serbian" (LREC 2018), except `BEST_PUBLISHED`: fine-tuned multilingual BERT, in
Batanović's doctoral thesis (2020, Table 13).
"""

from collections.abc import Iterable
from typing import NamedTuple

from stsfinegrain.data.tasks import CORPORA
from stsfinegrain.experiments.result import Result
from stsfinegrain.models.catalog import PAPER_MODELS

BEST_PUBLISHED = 0.8612

# Tables 2 and 3: the annotators' agreement, and the corpus.
CORPUS_TABLES = {
    2: {f"annotator {n}": r for n, r in enumerate((0.94, 0.92, 0.91, 0.90, 0.92), 1)}
    | {"mean": 0.92},
    3: {"pairs": 1192, "tokens": 64_000, "tokens a sentence": 27, "mean score": 2.51}
    | {f"% of scores near {n}": p for n, p in enumerate((9.06, 14.93, 16.11, 39.43, 16.53, 3.94))},
}
# Tables 4 and 5, over the whole corpus: word-overlap, word2vec-mean and joint.
WHOLE_CORPUS: dict[str, tuple[float, ...]] = {
    "whitespace": (0.6461,),
    "none": (0.6869, 0.6211, 0.6949),
    "negation": (0.6862, 0.6257, 0.6943),
    "keselj-sipka-optimal": (0.7291, 0.5971, 0.7338),
    "keselj-sipka-greedy": (0.7218, 0.5966, 0.7271),
    "milosevic": (0.7210, 0.5986, 0.7266),
    "ljubesic-pandzic": (0.7287, 0.6077, 0.7339),
    "btagger-suffix": (0.7031, 0.5936, 0.7126),
    "btagger-suffix-prefix": (0.7019, 0.5921, 0.7112),
    "cst": (0.7064, 0.5915, 0.7143),
    "reldi": (0.7225, 0.5937, 0.7283),
}
# Table 6, on the paper's folds: all seven models.
CROSS_VALIDATED: dict[str, tuple[float, ...]] = {
    "none": (0.6970, 0.6405, 0.7050, 0.7387, 0.7534, 0.7538, 0.7599),
    "ljubesic-pandzic": (0.7367, 0.6295, 0.7417, 0.7444, 0.7573, 0.7593, 0.7665),
    "reldi": (0.7278, 0.6136, 0.7335, 0.7350, 0.7494, 0.7491, 0.7606),
}
_NEAREST_IN_THE_PAPER = {"snowball": "ljubesic-pandzic", "lemmagen": "reldi", "classla": "reldi"}
_PARAPHRASES = (
    "Published for paraphrase.sr: accuracy 0.766 (LInSTSS; Furlan, Batanović and Nikolić, 2013)."
)


class Published(NamedTuple):
    """The paper's r, and the normalizer that it was measured with."""

    pearson: float
    normalizer: str


def published_figure(result: Result) -> Published | None:
    """Return the paper's figure, if it has one for this model, corpus and protocol."""
    if result.corpus_fingerprint != CORPORA["sts.news.sr"].fingerprint:
        return None
    options = result.record
    tables = {"full": WHOLE_CORPUS, "paper-10": CROSS_VALIDATED}
    row = _NEAREST_IN_THE_PAPER.get(result.normalizer, result.normalizer)
    variants = [name for name in options if name in ("negation", "pretokenized", "fold_diacritics")]
    variants += [options[name] for name in ("tokenizer", "language") if name in options]
    if variants:
        row = variants[0] if len(variants) == 1 and row == "none" else ""
    listed = tables.get(options.get("folds", ""), {}).get(row, ())
    figure = dict(zip(PAPER_MODELS, listed, strict=False)).get(result.model)
    return None if figure is None else Published(figure, "none" if variants else row)


def published_notes(results: Iterable[Result]) -> list[str]:
    """Name the paper's normalizer where it is not ours, and give paraphrase.sr's figure."""
    notes, paraphrases = [], (CORPORA["paraphrase.sr"].fingerprint, "split", "accuracy")
    for result in results:
        if (figure := published_figure(result)) and figure.normalizer != result.normalizer:
            notes.append(f"Beside {result.normalizer} stands the paper's {figure.normalizer}.")
        if (result.corpus_fingerprint, result.protocol, result.metric) == paraphrases:
            notes.append(_PARAPHRASES)
    return notes
