import pickle

import pytest

from stsfinegrain.data.conllu import read_conllu
from stsfinegrain.errors import InputError
from stsfinegrain.normalizers.base import make_tagger
from stsfinegrain.normalizers.folding import fold
from stsfinegrain.normalizers.taggers import MULTEXT_EAST, PENN


def test_the_bundled_tagger_gets_96_5_percent_of_held_out_classes(data_dir):
    sentences = list(read_conllu(data_dir / "setimes-sr/dev.conllu"))
    tagged = make_tagger("crf").tag([[fold(token.form) for token in s] for s in sentences])
    right = [
        tag != "Z" and MULTEXT_EAST.class_of(tag) == MULTEXT_EAST.class_of(token.tag)
        for tags, sentence in zip(tagged, sentences, strict=True)
        for tag, token in zip(tags, sentence, strict=True)
        if token.tag != "Z"
    ]
    accuracy = sum(right) / len(right)
    print(f"{accuracy:.2%} of {len(right):,} classes")
    assert accuracy >= 0.965


def test_a_workers_copy_tags_each_token():
    tagger = pickle.loads(pickle.dumps(make_tagger("crf")))
    sentences = [["Ministar", "je", "u", "Beogradu", "potpisao", "dva", "ugovora", "."], []]
    assert tagger.tag(sentences) == [["Nc", "Va", "S", "Np", "Vm", "M-c", "Nc", "Z"], []]


def test_the_bundled_tagger_refuses_english():
    with pytest.raises(InputError, match="`tags=`"):
        make_tagger("crf", "en")


@pytest.mark.parametrize(
    ("tag", "index"),
    {
        **{"Ncfsn": 0, "Npmsn": 1, "Vmr3s": 2, "Var3s": 3, "Appfsny": 6, "Px--sa": 12, "Rr": 14},
        **{"Sl": 15, "Cs": 17, "Mlc": 18, "Mdo": 19, "Mrs": 21, "Qz": 22, "I": 26, "Yn": 27},
        **dict.fromkeys(["Xf", "Z", "M", "_", "", "Nq"], 28),
    }.items(),
)
def test_a_multext_east_tag_has_the_java_tools_class(tag, index):
    assert MULTEXT_EAST.classes.index(MULTEXT_EAST.class_of(tag)) == index


def test_groups_cover_the_classes():
    assert "".join(map(str, MULTEXT_EAST.group_indices())) == "00112223333334466655556666666"
    assert (len(set(PENN.classes)), len(set(PENN.group_indices()))) == (36, 6)
    assert (PENN.class_of("PRP$"), PENN.class_of("-LRB-")) == ("PRP$", "SYM")
