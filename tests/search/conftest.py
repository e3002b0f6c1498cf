import random
import zlib

import numpy as np
import pytest

from stsfinegrain import ModelTags, Preprocessor, Scorer, SimilarityModel

SYNONYMS = {"automobil": "kola", "lekar": "doktor", "oboleo": "bolestan"}


class Overlap(SimilarityModel):
    """A quick stand-in: the Jaccard overlap of two texts' words, with a few synonyms."""

    def __init__(self):
        self.n_scored = 0

    def predict(self, pairs):
        self.n_scored += len(pairs)
        sets = [(meanings(pair.a), meanings(pair.b)) for pair in pairs]
        return [5 * len(a & b) / max(len(a | b), 1) for a, b in sets]


class Embedding(Overlap):
    """The same, with an encoder that sums a random vector for each word."""

    model_tags = ModelTags(embeds=True)
    n_embedded = 0

    def embed(self, sentences):
        self.n_embedded += len(sentences)
        sums = np.zeros((len(sentences), 64), np.float32)
        for row, sentence in zip(sums, sentences, strict=True):
            for word in sorted(meanings(sentence)):
                row += np.random.default_rng(zlib.crc32(word.encode())).standard_normal(64)
        return sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(min=1e-9)


def meanings(sentence):
    return {SYNONYMS.get(word, word) for word in sentence.words}


@pytest.fixture(scope="session")
def stand_in():
    """Make a stand-in scorer, with an encoder or without."""
    preprocessor = Preprocessor("none")

    def make(embeds=False, predictor=None):
        predictor = predictor or (Embedding() if embeds else Overlap())
        scorer = Scorer("stand-in", "none", None, (0, 5), 1, 0, predictor, preprocessor)
        vars(scorer)["signature"] = type(predictor).__name__
        return scorer

    return make


@pytest.fixture(scope="session")
def filler():
    """300 texts of six made-up words each, of which no two are alike."""
    rng = random.Random(0)
    words = ["".join(rng.choices("bcfgklmprtvz", k=7)) for _ in range(600)]
    return [" ".join(rng.sample(words, 6)) for _ in range(300)]
