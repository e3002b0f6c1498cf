import pickle
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stsfinegrain import Preprocessor
from stsfinegrain.data.conllu import Token
from stsfinegrain.errors import InputError
from stsfinegrain.normalizers import lemmatizers as edits
from stsfinegrain.normalizers.base import make_normalizer, make_tagger

ROOT = Path(__file__).parents[2]
BUILD = runpy.run_path(ROOT / "scripts" / "build_lemmatizers.py")
BTAGGERS = ["btagger-suffix", "btagger-suffix-prefix"]
WORDS = st.text("abč", max_size=7)
ANY_TOKEN = st.text(st.characters(categories=["L", "M", "N", "P", "S"]), min_size=1)


@pytest.mark.parametrize("edit_between", [BUILD["suffix_edit"], BUILD["suffix_prefix_edit"]])
@given(word=WORDS, lemma=WORDS)
def test_an_edit_fits_its_word_and_gives_its_lemma(edit_between, word, lemma):
    edit = edit_between(word, lemma)
    assert edit.fits(word)
    assert edit.apply(word) == lemma


@given(word=WORDS, start=st.text("abč", max_size=2), end=st.text("abč", max_size=2))
def test_an_edit_fits_when_its_two_ends_are_there_and_do_not_overlap(word, start, end):
    fits = re.fullmatch(f"{start}.*{end}", word) is not None
    assert edits.Edit(start, "", end, "").fits(word) == fits


def test_a_stored_classifier_picks_the_edit_that_plain_sums_of_its_weights_do(tmp_path):
    lines = [
        "Vlade/vlada su/biti najnovije/nov mere/mera usvojile/usvojiti",
        "Oni/oni mere/meriti najstarije/star kuće/kuća",
    ]
    training = [[Token(*part.split("/"), "_", 0) for part in line.split()] for line in lines]
    labels, weights = BUILD["train"](training, BUILD["suffix_prefix_edit"])
    BUILD["save_classifier"](labels, weights, tmp_path / "model.npz")

    def plainly(word, names):
        fitting = [label for label, edit in enumerate(labels) if edit.fits(word)]
        best = max(fitting, key=lambda n: sum(weights.get(name, {}).get(n, 0) for name in names))
        return labels[best].apply(word)

    sentences = [*BUILD["forms"](training), ["Najslabije", "žene", "su", "mere", "?"]]
    words = [token.lower() for sentence in sentences for token in sentence]
    tagged = map(edits.features, sentences, make_tagger("crf").tag(sentences))
    described = [names for sentence in tagged for names in sentence]
    found = list(map(edits.EditClassifier(tmp_path / "model.npz").lemma, words, described))
    assert found == list(map(plainly, words, described))
    assert found[:10] == [*(token.lemma for tokens in training for token in tokens), "slab"]


@pytest.fixture(scope="module")
def held_out(data_dir):
    """The development sentences, and the words of the training set."""
    training, sentences = (
        BUILD["read"](data_dir / f"setimes-sr/{part}.conllu") for part in ("train", "dev")
    )
    return sentences, {token.form.lower() for sentence in training for token in sentence}


@pytest.mark.parametrize("name", BUILD["LEMMATIZERS"])
def test_held_out_accuracies_are_as_documented(name, held_out):
    if library := {"cst": "cstlempy", "lemmagen": "lemmagen3"}.get(name):
        pytest.importorskip(library, reason=f"needs the {name} extra")
    page = (ROOT / "docs" / "reproduction.md").read_text("utf-8")
    documented = re.search(rf"\| `{name}` \| ([\d.]+)% \| ([\d.]+)% \|", page).groups()
    found = [float(cell.split("%")[0]) for cell in BUILD["accuracies"](name, *held_out)]
    assert found == pytest.approx(list(map(float, documented)), abs=0.2)


@pytest.mark.parametrize("name", BTAGGERS)
def test_lemmas_in_either_script_and_in_a_workers_copy(name):
    preprocessor = pickle.loads(pickle.dumps(Preprocessor(name)))
    first, second = preprocessor.tokenize(["Влада мора да одлучи.", "Nove mere su stigle."])
    assert (first, second) == (
        ("vlada", "morati", "da", "odlučiti"),
        ("nov", "mera", "biti", "stići"),
    )


@pytest.mark.parametrize("name", BTAGGERS)
@given(sentences=st.lists(st.lists(ANY_TOKEN, max_size=4), max_size=3))
def test_a_sentences_lemmas_do_not_depend_on_the_others(name, sentences):
    normalizer = make_normalizer(name)
    lemmas = normalizer.normalize(sentences)
    assert list(map(len, lemmas)) == list(map(len, sentences))
    assert lemmas == [normalizer.normalize([sentence])[0] for sentence in sentences]


@pytest.mark.parametrize("name", BTAGGERS)
def test_english_is_refused(name):
    with pytest.raises(InputError, match="Serbian only"):
        make_normalizer(name, "en")


# On Linux this name fails as "Miloš" does on Windows. Python 3.13.0 imports no extension under it.
NOT_UTF_8 = ["Milo\udc9a"] if sys.platform == "linux" and sys.version_info < (3, 13) else []


@pytest.mark.parametrize("user", ["Miloš", *NOT_UTF_8])
def test_lemmagen_opens_its_model_under_any_path(user, tmp_path):
    lemmagen3 = pytest.importorskip("lemmagen3", reason="needs the lemmagen extra")
    library, copy = Path(lemmagen3.__file__).parent, tmp_path / user / "lemmagen3"
    shutil.copytree(library, copy, ignore=shutil.ignore_patterns("*.bin"))
    shutil.copy(library / "models" / "sr.bin", copy / "models")
    code = (
        f"import os, sys; sys.path.insert(0, {str(copy.parent)!a}); import lemmagen3\n"
        "from stsfinegrain.normalizers.lemmatizers import LemmaGen\n"
        "assert lemmagen3.__file__.startswith(sys.path[0])\n"
        "print(LemmaGen().word('godinama'), os.path.basename(os.getcwd()))"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed.split(maxsplit=1) == ["godina", f"{Path.cwd().name}\n"]
