"""An example plug-in. Install its folder with pip, or pass this file to `--plugin`."""

from sklearn.linear_model import Ridge
from sklearn.utils.validation import check_is_fitted

from stsfinegrain import (
    ModelTags,
    SimilarityModel,
    per_pair,
    register_model,
    register_normalizer,
    register_tagger,
)


@register_model("jaccard")
class Jaccard(SimilarityModel):
    """The share of the distinct tokens that both sentences use."""

    def similarity(self, pair):
        a, b = set(pair.a.tokens), set(pair.b.tokens)
        return len(a & b) / len(a | b) if a or b else 0.0


@per_pair
def overlap_and_gap(pair):
    a, b = set(pair.a.tokens), set(pair.b.tokens)
    return len(a & b), abs(len(a) - len(b))


@register_model("overlap-ridge")
class OverlapRidge(SimilarityModel):
    """Ridge regression on shared tokens and difference in length."""

    model_tags = ModelTags(param_grid={"alpha": [0.1, 1.0, 10.0, 100.0, 1000.0]})

    def __init__(self, *, alpha=1.0):
        self.alpha = alpha

    def fit(self, pairs, scores):
        self.ridge_ = Ridge(alpha=self.alpha).fit([overlap_and_gap(p) for p in pairs], scores)
        return self

    def predict(self, pairs):
        check_is_fitted(self)
        return self.ridge_.predict([overlap_and_gap(p) for p in pairs])


@register_normalizer("first-five")
def first_five(word):
    """Keeps a word's first five letters."""
    return word[:5]


@register_tagger("by-shape")
def by_shape(tokens):
    """Tells numbers, names and other words apart by their first character."""
    return ["Mdc" if t[0].isdigit() else "Np" if t[0].isupper() else "Nc" for t in tokens]
