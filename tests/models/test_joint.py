import numpy as np
import pytest

from stsfinegrain import make_model
from stsfinegrain.errors import InputError


@pytest.mark.parametrize("scale", [0, 1, 6.5])
def test_the_score_is_the_cosine_of_the_joined_vectors(scale, pairs):
    def joined(sentence, vocabulary):
        known = sentence.vectors[sentence.vectors.any(axis=1)]
        return np.r_[[token in sentence.tokens for token in vocabulary], scale * known.mean(axis=0)]

    for pair in pairs:
        a, b = (joined(side, {*pair.a.tokens, *pair.b.tokens}) for side in (pair.a, pair.b))
        cosine = a @ b / np.linalg.norm(a) / np.linalg.norm(b)
        found = make_model("joint", vector_scale=scale).similarity(pair)
        assert found == pytest.approx(cosine, abs=1e-6)


@pytest.mark.parametrize("scale", [-1, "long", float("nan"), float("inf"), None])
def test_a_scale_that_is_no_length_is_refused(scale, pairs):
    with pytest.raises(InputError, match="vector_scale"):
        make_model("joint", vector_scale=scale).predict(pairs)
