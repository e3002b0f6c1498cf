"""The adapters on the real `classla.Pipeline`, with tiny models from classla's own trainers.

Opt in with STSFINEGRAIN_TEST_CLASSLA=1, in an environment that has the `classla` extra.
"""

import json
import os
import pickle
import random
import subprocess
import sys
from itertools import islice

import pytest

from stsfinegrain.data.conllu import read_conllu
from stsfinegrain.errors import InputError, ResourceError
from stsfinegrain.normalizers import taggers
from stsfinegrain.normalizers.base import make_normalizer, make_tagger
from stsfinegrain.normalizers.taggers import MULTEXT_EAST

RESOURCES = {
    "sr": {
        "tokenize": {"tiny": {"library": "reldi", "type": "standard"}},
        "pos": {"tiny": {}},
        "lemma": {"tiny": {}},
        "default_processors": {"tokenize": "tiny", "pos": "tiny", "lemma": "tiny"},
        "default_dependencies": {"pos": [{"model": "pretrain", "package": "tiny"}]},
    }
}


def write_conllu(path, sentences):
    """Add the universal tags and the tree that classla's trainers insist on."""
    with path.open("w", encoding="utf-8") as file:
        for sentence in sentences:
            for i, (form, lemma, tag, _) in enumerate(sentence):
                tree = "1\tdep" if i else "0\troot"
                file.write(f"{i + 1}\t{form}\t{lemma}\t{tag[0]}\t{tag}\tA=B\t{tree}\t_\t_\n")
            file.write("\n")


@pytest.fixture(scope="module")
def setimes(data_dir):
    if not os.environ.get("STSFINEGRAIN_TEST_CLASSLA"):
        pytest.skip("trains classla models: set STSFINEGRAIN_TEST_CLASSLA=1")
    return list(islice(read_conllu(data_dir / "setimes-sr/train.conllu"), 340))


@pytest.fixture(scope="module")
def trained(setimes, tmp_path_factory):
    from classla.models import lemmatizer, tagger

    folder = tmp_path_factory.mktemp("classla")
    for part in ("pos", "lemma", "pretrain"):
        (folder / "sr" / part).mkdir(parents=True)
    (folder / "resources.json").write_text(json.dumps(RESOURCES))
    write_conllu(folder / "train", setimes[:300])
    write_conllu(folder / "dev", setimes[280:300])
    rng = random.Random(0)
    vectors = "".join(f"{word} {rng.random()} {rng.random()}\n" for word in ("je", "u", "i"))
    (folder / "vectors").write_text(f"3 2\n{vectors}")

    common = "--train_file train --eval_file dev --gold_file dev --output_file out --cpu --lang sr"
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        tagger.main(
            f"""{common} --shorthand sr_set --save_dir sr/pos --save_name tiny.pt
            --wordvec_file vectors --pretrain_file sr/pretrain/tiny.pt
            --hidden_dim 32 --char_hidden_dim 32 --char_emb_dim 16 --word_emb_dim 32
            --transformed_dim 32 --tag_emb_dim 8 --deep_biaff_hidden_dim 32
            --composite_deep_biaff_hidden_dim 8 --num_layers 1 --dropout 0.1 --lr 0.02
            --batch_size 300 --max_steps 200 --eval_interval 100 --fix_eval_interval""".split()
        )
        lemmatizer.main(
            f"""{common} --model_dir sr/lemma --model_file tiny --pos --pos_dim 16
            --hidden_dim 16 --emb_dim 16 --num_epoch 1 --batch_size 200""".split()
        )
    (folder / "sr/lemma/tiny_lemmatizer.pt").rename(folder / "sr/lemma/tiny.pt")
    return folder


@pytest.fixture
def models(trained, monkeypatch):
    monkeypatch.setenv("CLASSLA_RESOURCES_DIR", str(trained))


def forms(sentences):
    return [[token.form for token in sentence] for sentence in sentences]


def accuracy(found, sentences, is_right):
    outcomes = [
        is_right(value, token)
        for values, sentence in zip(found, sentences, strict=True)
        for value, token in zip(values, sentence, strict=True)
    ]
    return sum(outcomes) / len(outcomes)


def test_tags_stay_with_their_tokens_across_batches(models, setimes, monkeypatch):
    monkeypatch.setattr(taggers, "_CLASSLA_BATCH", 7)
    tags = make_tagger("classla").tag(forms(setimes[300:]))
    class_of = MULTEXT_EAST.class_of
    assert (
        accuracy(tags, setimes[300:], lambda tag, gold: class_of(tag) == class_of(gold.tag)) > 0.6
    )


def test_lemmas_stay_with_their_tokens(models, setimes):
    lemmas = make_normalizer("classla").normalize(forms(setimes[:40]))
    assert accuracy(lemmas, setimes[:40], lambda lemma, gold: lemma == gold.lemma) > 0.9


def test_odd_sentences_keep_their_shape(models):
    sentences = [[], ["_", "#", "1:0", "SAD-a", "a|b=c", "😀"], [], ["Xqz"], ["."] * 2000]
    for found in (
        make_tagger("classla").tag(sentences),
        make_normalizer("classla").normalize(sentences),
    ):
        assert list(map(len, found)) == list(map(len, sentences))
        assert all(isinstance(value, str) for values in found for value in values)
    assert make_tagger("classla").tag([[]]) == [[]]


def test_words_without_context_are_lemmatized(models):
    assert make_normalizer("classla").words(["je", "godine", "_"]) == ["biti", "godina", "_"]


def test_used_adapters_work_in_another_process(models):
    sentences = [["Vlada", "je", "usvojila", "zakon", "."]]
    lemmatizer, tagger = make_normalizer("classla"), make_tagger("classla")
    expected = [lemmatizer.normalize(sentences), tagger.tag(sentences)]
    code = (
        "import json, pickle, sys; a, b, s = pickle.load(sys.stdin.buffer);"
        "print(json.dumps([a.normalize(s), b.tag(s)]))"
    )
    sent = pickle.dumps((lemmatizer, tagger, sentences))
    output = subprocess.check_output([sys.executable, "-c", code], input=sent)
    assert json.loads(output) == expected


def test_the_command_line_gives_classla_latin_text(models, cli, tmp_path):
    (tmp_path / "text").write_text("Је ли 2010. године?\n", encoding="utf-8")
    run = cli("normalize", tmp_path / "text", "--normalizer", "classla")
    assert run.out.split() == ["biti", "li", "2010.", "godina"]


def test_missing_models_say_how_to_download_them(setimes, tmp_path, monkeypatch):
    monkeypatch.setenv("CLASSLA_RESOURCES_DIR", str(tmp_path))
    with pytest.raises(ResourceError, match=r"classla\.download\('sr'"):
        make_tagger("classla").tag([["Kiša"]])


def test_without_the_extra_the_error_says_what_to_install(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "classla", None)
    monkeypatch.setenv("CLASSLA_RESOURCES_DIR", str(tmp_path))
    with pytest.raises(ResourceError, match=r"pip install '\.\[classla\]'"):
        make_normalizer("classla").normalize([["Kiša"]])


def test_english_is_refused():
    with pytest.raises(InputError, match="Serbian only"):
        make_tagger("classla", "en").tag([["Rain"]])
