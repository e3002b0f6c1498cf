"""Other people's encoders: those that must work, and those that must be refused."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from stsfinegrain import InputError, Preprocessor, ResourceError, make_model
from stsfinegrain.models.neural import hub, pretrained
from stsfinegrain.models.neural.features import EntailmentFeatures

MODELS = ["sentence-encoder", "contextual-ensemble", "cross-encoder"]
TEXTS = [("Da.", "Ne"), ("Pada kiša ceo dan u gradu.", "Sunce"), ("kiša " * 80, "sneg " * 70)]
SMALL = {"num_hidden_layers": 1, "num_attention_heads": 2, "hidden_size": 16, "vocab_size": 77}


@pytest.fixture
def folder(tiny_encoder, tmp_path):
    return Path(shutil.copytree(tiny_encoder, tmp_path / "encoder"))


def edit(file, **settings):
    file.write_text(json.dumps(json.loads(file.read_text()) | settings))


def fitted(name, folder, pairs, scores, **params):
    return make_model(name, encoder=str(folder), **params).fit(pairs[:8], scores[:8])


def left_padding(folder):
    edit(folder / "tokenizer_config.json", padding_side="left")


def no_pad_token(folder):
    from transformers import GPT2Config, GPT2Model, PreTrainedTokenizerFast

    tokenizer = PreTrainedTokenizerFast(tokenizer_file=str(folder / "tokenizer.json"))
    tokenizer.save_pretrained(folder)
    assert tokenizer.pad_token is None
    GPT2Model(GPT2Config(n_positions=64, **SMALL)).save_pretrained(folder)


def roberta_with_no_stated_limit(folder):
    from transformers import RobertaConfig, RobertaModel

    config = RobertaConfig(max_position_embeddings=66, intermediate_size=16, **SMALL)
    RobertaModel(config).save_pretrained(folder)


def t5(folder):
    from transformers import T5Config, T5EncoderModel

    config = T5Config(vocab_size=77, d_model=16, d_kv=8, d_ff=16, num_layers=1, num_heads=2)
    T5EncoderModel(config).save_pretrained(folder)
    edit(folder / "tokenizer_config.json", model_input_names=["input_ids", "attention_mask"])


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("change", [left_padding, no_pad_token, roberta_with_no_stated_limit, t5])
def test_a_score_does_not_depend_on_the_batch(change, name, folder, pairs, scores):
    change(folder)
    params = {"head": "alignment"} if (change, name) == (t5, "cross-encoder") else {}
    if name == "contextual-ensemble":
        params = {"forest_share": 0}  # a tree can turn rounding into a step
    model = fitted(name, folder, pairs, scores, **params)
    together = model.predict(Preprocessor().transform(TEXTS))
    alone = [model.predict(Preprocessor().transform([pair]))[0] for pair in TEXTS]
    assert together == pytest.approx(alone, abs=1e-3)
    assert np.ptp(together) > 0


def no_tokenizer(folder):
    for file in [*folder.glob("tokenizer*"), folder / "vocab.txt"]:
        file.unlink()


def other_keys(folder):
    from safetensors.numpy import load_file, save_file

    weights = load_file(folder / "model.safetensors")
    save_file({f"mine.{k}": v.copy() for k, v in weights.items()}, folder / "model.safetensors")


def other_shapes(folder):
    edit(folder / "config.json", intermediate_size=64)


def cut_file(folder):
    (folder / "model.safetensors").write_bytes((folder / "model.safetensors").read_bytes()[:999])


def no_weights(folder):
    (folder / "model.safetensors").unlink()


def smaller_vocabulary(folder):
    from transformers import BertConfig, BertModel

    BertModel(BertConfig(**SMALL | {"vocab_size": 9, "intermediate_size": 8})).save_pretrained(
        folder
    )


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (no_tokenizer, "no tokenizer files"),
        (other_keys, "would be random"),
        (other_shapes, "would be random|no encoder that loads"),
        (cut_file, "no encoder that loads"),
        (no_weights, "no model.safetensors"),
        (smaller_vocabulary, "its network only 9"),
    ],
)
def test_a_folder_that_would_load_wrong_is_refused(damage, message, name, folder, pairs, scores):
    damage(folder)
    with pytest.raises(ResourceError, match=message):
        fitted(name, folder, pairs, scores).predict(pairs[:2])


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("precision", ["float16", "bfloat16"])
def test_half_precision_weights_run_in_full_precision(precision, name, folder, pairs, scores):
    import torch

    network, _ = pretrained.load_network(folder)
    found = []
    for dtype in (getattr(torch, precision), torch.float32):  # the same values either time
        network.to(dtype).save_pretrained(folder)
        found.append(fitted(name, folder, pairs, scores).predict(pairs[8:]))
    np.testing.assert_allclose(*found, rtol=0, atol=1e-6)


@pytest.mark.parametrize("name", MODELS)
def test_a_folders_own_code_is_never_run(name, folder, pairs, scores, monkeypatch):
    (folder / "mine.py").write_text(f"open({str(folder / 'ran')!r}, 'w')")
    classes = {"AutoConfig": "mine.Config", "AutoModel": "mine.Model"}
    edit(folder / "config.json", model_type="mine", auto_map=classes)
    monkeypatch.setattr("builtins.input", lambda *_: "y")  # transformers would ask
    with pytest.raises(ResourceError, match="no encoder that loads"):
        fitted(name, folder, pairs, scores).predict(pairs[:2])
    assert not (folder / "ran").exists()


def test_t5_is_told_which_head_to_take(folder, pairs, scores):
    t5(folder)
    with pytest.raises(ResourceError, match="head=alignment"):
        fitted("cross-encoder", folder, pairs, scores)


def test_a_head_with_one_label_is_replaced(folder):
    network, _ = pretrained.load_network(folder, head="new")
    network.classifier.weight.data.fill_(7)
    network.save_pretrained(folder)
    assert pretrained.load_network(folder, head="own")[0].classifier.weight.min() == 7
    assert pretrained.load_network(folder, head="new")[0].classifier.weight.max() < 1


def test_entailment_needs_a_trained_head_with_its_labels(folder, tiny_entailment, pairs):
    with pytest.raises(ResourceError, match="classifier"):
        EntailmentFeatures(str(folder)).transform(pairs)
    shutil.copytree(tiny_entailment, folder, dirs_exist_ok=True)
    edit(folder / "config.json", id2label=dict(enumerate(["good", "fair", "bad"])), label2id=None)
    with pytest.raises(InputError, match="its labels are good, fair, bad"):
        EntailmentFeatures(str(folder)).transform(pairs)


@pytest.fixture
def publish(tiny_encoder, tmp_path, monkeypatch):
    """Put a revision of a model in a private Hugging Face cache, as the newest."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))

    def add(name, revision):
        home = tmp_path / f"models--{name.replace('/', '--')}"
        folder = shutil.copytree(tiny_encoder, home / "snapshots" / revision)
        (home / "refs").mkdir(exist_ok=True)
        (home / "refs" / "main").write_text(revision)
        hub._download.cache_clear()
        return folder

    yield add
    hub._download.cache_clear()


def test_a_snapshot_stays_at_its_revision(publish):
    first = publish("somebody/encoder", "a" * 40)
    snapshot = hub.pin("somebody/encoder")
    publish("somebody/encoder", "b" * 40)
    assert snapshot.folder() == first
    assert hub.pin(f"somebody/encoder@{'a' * 40}") == snapshot
    assert hub.pin("somebody/encoder").identity() != snapshot.identity()


def test_a_named_default_is_at_its_measured_revision(publish):
    publish(hub.MINILM, hub.REVISIONS[hub.MINILM])
    publish(hub.MINILM, "b" * 40)
    assert hub.pin(hub.MINILM).revision == hub.REVISIONS[hub.MINILM]
    assert hub.pin_sentence_transformer(hub.MINILM.split("/")[1]).name == hub.MINILM
