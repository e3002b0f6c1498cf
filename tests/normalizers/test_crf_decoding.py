import runpy
from pathlib import Path

import numpy as np
import pycrfsuite

from stsfinegrain import load_corpus
from stsfinegrain.normalizers.folding import fold
from stsfinegrain.normalizers.taggers import Crf, CrfTagger, features
from stsfinegrain.normalizers.tokenizers import tokenize

BUILD = runpy.run_path(Path(__file__).parents[2] / "scripts" / "build_tagger.py")


def test_decoding_from_arrays_gives_crfsuites_own_tags(tmp_path):
    sentences = [tokenize(fold(text)) for pair in load_corpus("sample").texts for text in pair]
    trainer = pycrfsuite.Trainer(verbose=False, params={"max_iterations": 10})
    for tokens, tags in zip(sentences[:60], CrfTagger().tag(sentences[:60]), strict=True):
        trainer.append(features(tokens), tags)
    trainer.train(str(tmp_path / "crf"))
    library = pycrfsuite.Tagger()
    library.open(str(tmp_path / "crf"))
    BUILD["save_crf"](library, tmp_path / "crf.npz")

    random = np.random.default_rng(0)
    cut = [tokens[: random.integers(30)] for tokens in sentences]
    assert Crf(tmp_path / "crf.npz").tag(cut) == [library.tag(features(tokens)) for tokens in cut]
