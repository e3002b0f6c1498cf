"""Choose the `vector_scale` that `reproduce` gives `joint`, on CLSS and not on STS.news.sr.

Usage: python scripts/choose_joint_scale.py

It prints r over the whole corpus for the three normalizers of Table 6. The best mean wins.
"""

from statistics import mean

from stsfinegrain import Preprocessor, load_corpus, make_model
from stsfinegrain.io.rendering import PrintedTable

SCALES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64)
NORMALIZERS = ("none", "ljubesic-pandzic", "lemmagen")


def correlations() -> dict[int, list[float]]:
    """Return each scale's r under each normalizer."""
    corpus = load_corpus("clss.phrase-sentence")
    prepared = [Preprocessor(name).transform(corpus.texts) for name in NORMALIZERS]
    models = {scale: make_model("joint", vector_scale=scale) for scale in SCALES}
    return {
        scale: [model.score(pairs, corpus.scores) for pairs in prepared]
        for scale, model in models.items()
    }


def best(found: dict[int, list[float]]) -> int:
    return max(found, key=lambda scale: mean(found[scale]))


if __name__ == "__main__":
    found = correlations()
    rows = [[scale, *values, mean(values)] for scale, values in found.items()]
    print(
        PrintedTable(["vector_scale", *NORMALIZERS, "mean"], rows, notes=[f"Best: {best(found)}."])
    )
