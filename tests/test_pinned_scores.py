"""The first release's scores, on text as people type it. Never rewrite `formats/pinned-v1`.

That release wrote the files: each model trained on the sample's first 30 pairs, and its scores.
"""

import json
from pathlib import Path

import pytest

from stsfinegrain import Preprocessor, Scorer, load_corpus, make_model

FOLDER = Path(__file__).parent / "formats" / "pinned-v1"
PINNED = json.loads((FOLDER / "scores.json").read_bytes())
TOLERANCE = 1e-4  # float32 sums differ between processors
# The tiny encoder cannot tell this pair's texts apart, and that release scored rounding errors.
ALIKE = PINNED["texts"].index(["Odličan film 👍", "Odličan film 👎"])
CORRECTED = {"contextual-ensemble": 2.50468, "neural-ensemble": 1.59896}


def test_the_bundled_ensemble_gives_its_scores(cli, tmp_path):
    path = tmp_path / "pairs.tsv"
    path.write_text("".join(f"{a}\t{b}\n" for a, b in PINNED["texts"]), encoding="utf-8")
    found = cli("score", "--model", "ensemble", "--input", path, "--format", "json").json
    assert found["scores"] == pytest.approx(PINNED["bundled"], abs=TOLERANCE)


@pytest.mark.parametrize("name", PINNED["stored"])
def test_a_stored_model_gives_its_scores(name, monkeypatch, request):
    if name not in PINNED["fitted"]:
        request.getfixturevalue("tiny_encoder")  # skips without the neural extra
    monkeypatch.chdir(FOLDER)  # the files name their encoder by a relative path
    found = Scorer.load(f"{name}.sts").score(PINNED["texts"])
    expected = list(PINNED["stored"][name])
    expected[ALIKE] = CORRECTED.get(name, expected[ALIKE])
    assert found == pytest.approx(expected, abs=TOLERANCE)


@pytest.mark.parametrize("name", PINNED["fitted"])
def test_a_model_fitted_anew_predicts_as_it_did(name):
    sample, preprocessor = load_corpus("sample"), Preprocessor()
    model = make_model(name).fit(preprocessor.transform(sample.texts[:30]), sample.scores[:30])
    found = model.predict(preprocessor.transform(PINNED["texts"]))
    # In one training pair, rounding decides which of two equal words a word is matched to.
    tolerance = 0.01 if name == "ensemble" else TOLERANCE
    assert found == pytest.approx(PINNED["fitted"][name], abs=tolerance)
