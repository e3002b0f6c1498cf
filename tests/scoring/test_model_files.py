"""Stored models keep their scores and signatures, and a damaged one is an error, never a crash.

Never rewrite the samples. Those in `formats/scikit-learn-1.6` were written under its 1.6.0.
"""

import io
import json
import subprocess
import sys
import warnings
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from sklearn.svm import SVC, SVR, OneClassSVM

from stsfinegrain import InputError, Preprocessor, Scorer, explain
from stsfinegrain.data.bundled_resources import scorer_file
from stsfinegrain.scoring.stored_values import decode, encode

FORMATS = Path(__file__).parents[1] / "formats"
SIGNATURES = json.loads((FORMATS / "model-signatures.json").read_bytes())
OLDEST = FORMATS / "scikit-learn-1.6"
ESTIMATORS = sorted(path.stem for path in OLDEST.glob("*.sts"))
TEXTS = [("Vlada je usvojila budžet.", "Budžet vlade kasni dva dana.")]


@pytest.mark.parametrize("name", SIGNATURES)
def test_a_stored_model_has_the_signature_that_its_indexes_name(name, request, monkeypatch):
    if any(word in name for word in ("contextual", "cross", "neural")):
        request.getfixturevalue("neural_extra")
    monkeypatch.chdir(FORMATS / "pinned-v1")  # they name their encoder by a relative path
    assert Scorer.load(FORMATS / name).signature == SIGNATURES[name]


@pytest.mark.parametrize("name", ["ensemble", "pos-tf-stss"])
def test_a_model_of_version_3_gives_its_scores(name):
    expected = json.loads((FORMATS / "model-v3.scores.json").read_bytes())
    scorer = Scorer.load(FORMATS / f"model-v3.{name}.sts")
    assert scorer.score(expected["texts"]) == pytest.approx(expected[name], abs=1e-3)
    assert len(scorer.corpus_fingerprint) > 10


@pytest.mark.parametrize(
    "name", ["ensemble", "linstss", "contextual-ensemble", "cross-encoder", "neural-ensemble"]
)
def test_an_old_model_that_is_saved_again_scores_the_same(name, request, monkeypatch, tmp_path):
    if "-" in name:
        request.getfixturevalue("neural_extra")
    monkeypatch.chdir(FORMATS / "pinned-v1")
    texts = [("Kiša pada pa pada.", "Sneg pada celog dana.")]
    texts.append(texts[0][::-1])
    old = Scorer.load(f"{name}.sts")
    old.save(tmp_path / "new.sts")
    assert Scorer.load(tmp_path / "new.sts").score(texts).tolist() == old.score(texts).tolist()


@pytest.mark.parametrize("name", ESTIMATORS)
def test_an_estimator_from_the_oldest_scikit_learn_gives_its_scores(name):
    expected = json.loads((OLDEST / "scores.json").read_bytes())
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        found = Scorer.load(OLDEST / f"{name}.sts").score(expected["texts"])
    assert found == pytest.approx(expected[name], abs=1e-3)


def test_trees_have_a_steady_signature(tmp_path):
    (scorer := Scorer.load(OLDEST / "forest.sts")).save(tmp_path / "m.sts")
    code = "import sys, stsfinegrain; print(stsfinegrain.Scorer.load(sys.argv[1]).signature)"
    printed = subprocess.check_output([sys.executable, "-c", code, tmp_path / "m.sts"], text=True)
    assert printed.strip() == scorer.signature


@pytest.mark.parametrize("form", ["dense", "sparse", "precomputed"])
@pytest.mark.parametrize("machine", [SVC(), SVR(), SVR(epsilon=9), OneClassSVM()])
def test_every_sound_support_vector_machine_passes_the_checks(form, machine):
    x, arrays = np.random.default_rng(0).random((30, 4)), []
    x = {"dense": x, "sparse": sparse.csr_matrix(x), "precomputed": x @ x.T}[form]
    machine.set_params(kernel="precomputed" if form == "precomputed" else "rbf")
    rebuilt = decode(encode(machine.fit(x, np.arange(30) % 3), arrays), arrays)
    assert rebuilt.predict(x).tolist() == machine.predict(x).tolist()


def rewritten(source, target, member, content):
    """Copy a model file with one member changed, so that the zip's own checksums hold."""
    if isinstance(content, np.ndarray):
        np.save(buffer := io.BytesIO(), content)
        content = buffer.getvalue()
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            new.writestr(name, content if name == member else old.read(name))
    return target


def damaged(array):
    yield from (array[:0], array[: len(array) // 2], array[..., :1], array[None])
    for value in (2**14, -(2**14), 0):
        for column in array.dtype.names or ():
            changed = array.copy()
            changed[column][:1] = np.array([value])
            yield changed
        if array.dtype.kind in "if":
            yield np.full_like(array, value)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "path",
    [
        *(OLDEST / f"{name}.sts" for name in ("forest", "svc", "neighbours")),
        *(FORMATS / f"model-v3.{name}.sts" for name in ("ensemble", "pos-tf-stss")),
    ],
    ids=lambda path: path.stem,
)
def test_no_damaged_array_crashes_or_hangs(path, tmp_path, monkeypatch):
    pairs, refused = Scorer.load(path).preprocessor.transform(TEXTS), 0
    monkeypatch.setattr("stsfinegrain.scoring.model_files._find_resources", lambda *_: None)  # slow
    with np.load(path) as file:
        arrays = {name: file[name] for name in file if name.isdigit()}
    for name, array in arrays.items():
        for changed in damaged(array):
            try:
                scorer = Scorer.load(rewritten(path, tmp_path / "m.sts", f"{name}.npy", changed))
                assert 0 <= scorer.score_prepared(pairs)[0] <= 5
            except InputError:
                refused += 1
    assert refused > len(arrays)


@pytest.mark.parametrize("number", range(3), ids=["tokenizer", "encoder", "comparer"])
def test_a_damaged_network_is_an_error(number, cli, tmp_path):
    with np.load(whole := FORMATS / "model-v2.general.sts") as file:
        cut = file[str(number)][:-999]
    path = rewritten(whole, tmp_path / "m.sts", f"{number}.npy", cut)
    for command in ("score", "explain"):
        run = cli(command, *TEXTS[0], "--model", path)
        assert (run.status, run.out) == (2, "")
        assert "m.sts holds a model that fails, so it may be damaged" in run.err


def test_a_head_without_its_networks_is_refused():
    with pytest.raises(InputError, match="only a part of accurate"):
        Scorer.load(scorer_file("accurate"))


@pytest.mark.parametrize(
    "change", [{"scale": [5, 0]}, {"slope": "1"}, {"predictor": 3}, {"more": 1}, {"scale": None}]
)
def test_a_damaged_header_is_refused_at_once(change, tmp_path):
    path = FORMATS / "model-v3.ensemble.sts"
    header = json.loads(zipfile.Path(path, "model.json").read_bytes())
    header["scorer"] |= change
    with pytest.raises(InputError, match="is damaged"):
        Scorer.load(rewritten(path, tmp_path / "m.sts", "model.json", json.dumps(header)))


def test_moved_vectors_are_asked_for_by_argument_or_by_option(cli):
    path = FORMATS / "model-v3.ensemble.sts"
    with pytest.raises(InputError, match="Omit `vectors=`"):
        Scorer.load(path, vectors=path)
    assert "Omit --vectors." in cli("score", "a", "b", "--model", path, "--vectors", path).err


def test_a_migrated_ensemble_explains():
    found = explain(*TEXTS[0], scorer=Scorer.load(FORMATS / "model-v1.ensemble.sts"))
    assert ("budžet", "budžet", 1) in found.matches


@pytest.mark.parametrize("licence", [None, "CC BY 4.0"])
def test_a_scorer_on_the_cst_rules_says_that_it_is_non_commercial(licence, cli, tmp_path):
    plain = replace(Scorer.load(FORMATS / "model-v1.joint.sts"), licence=licence)
    assert plain.licence == licence
    replace(plain, preprocessor=Preprocessor("cst")).save(tmp_path / "m.sts")
    found = Scorer.load(tmp_path / "m.sts").licence
    assert found.startswith(licence or "")
    assert found.count("CC BY-NC 4.0") == 1
    assert "non-commercial" in cli("score", *TEXTS[0], "--model", tmp_path / "m.sts").err
