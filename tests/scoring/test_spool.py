import errno

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stsfinegrain import ResourceError, Scorer, dedupe, load_corpus
from stsfinegrain.models.general import networks
from stsfinegrain.models.general.networks import OnnxEncoder
from stsfinegrain.search import duplicates

TEXTS = ["Pada kiša.", "Пада киша", "", "Lift ne radi od jutros", "Sneg u Nišu " * 60]


@pytest.mark.parametrize("most_bytes", [0, 3000, 1 << 20])
@given(steps=st.lists(st.lists(st.sampled_from(TEXTS), max_size=4), max_size=4))
def test_it_gives_the_plain_encoder_s_encodings_even_when_full(most_bytes, steps):
    scorer = Scorer.default()
    plain, spooling = scorer.predictor.encoder, scorer.predictor.spooling().encoder
    vars(spooling).update(pieces=plain.pieces, _encode_window=plain._encode_window)  # for speed
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(networks, "_BYTES_IN_MEMORY", 2000)
        patch.setattr(networks, "_MAX_BYTES", most_bytes)
        for sentences in map(scorer.preprocessor.sentences, steps):
            for found, wanted in zip(
                *(e.encode(sentences) for e in (spooling, plain)), strict=True
            ):
                assert np.array_equal(found.sentence, wanted.sentence)
                assert np.array_equal(found.words, wanted.words)


def test_a_large_dedupe_encodes_no_text_twice_and_finds_the_same(monkeypatch):
    texts = [text for pair in load_corpus("sample").texts[:60] for text in pair]
    plain, encoded, encode = dedupe(texts, 4.5), [], OnnxEncoder.encode
    assert plain.removed  # which is worked out on first use

    def counting(self, sentences):
        encoded.extend(sentence.words for sentence in sentences)
        return encode(self, sentences)

    monkeypatch.setattr(OnnxEncoder, "encode", counting)
    monkeypatch.setattr(duplicates, "_MANY_TEXTS", 10)
    found = dedupe(texts, 4.5)
    assert (found.pairs, found.removed) == (plain.pairs, plain.removed)
    assert len(encoded) == len(set(encoded)) > 100


def test_a_full_temporary_folder_is_named(monkeypatch):
    def write(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(networks.SpooledTemporaryFile, "write", write)
    monkeypatch.setattr(duplicates, "_MANY_TEXTS", 1)
    with pytest.raises(ResourceError, match=r"No space left on device\. .* TMPDIR"):
        dedupe(["Pada kiša", "Sneg u Nišu"])
