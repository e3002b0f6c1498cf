import pickle

import pytest

from stsfinegrain.data.published import STEMMER_TABLES
from stsfinegrain.errors import InputError, ResourceError
from stsfinegrain.normalizers.base import make_normalizer


@pytest.mark.parametrize("name", STEMMER_TABLES)
def test_every_stem_is_that_of_scstemmers(reference_dir, name):
    lines = (reference_dir / "expected-stems.tsv").read_text(encoding="utf-8").splitlines()
    columns = zip(*(line.split("\t") for line in lines), strict=True)
    expected = {heading: stems for heading, *stems in columns}
    assert len(expected["word"]) == 3152
    assert make_normalizer(name).words(expected["word"]) == expected[name]


@pytest.mark.parametrize("name", STEMMER_TABLES)
def test_a_pickled_stemmer_needs_no_files(data_dir, name, monkeypatch):
    stemmer, words = make_normalizer(name), ["vladama", "đacima", "...", "", "a" * 1000]
    stems = stemmer.words(words)
    monkeypatch.delenv("STSFINEGRAIN_DATA")
    assert pickle.loads(pickle.dumps(stemmer)).words(words) == stems != words
    with pytest.raises(ResourceError, match=f"stemmers/{name}.tsv is not here"):
        make_normalizer(name)


def test_english_is_refused():
    with pytest.raises(InputError, match="Serbian only"):
        make_normalizer("milosevic", "en")
