import json
import os
import shutil
import string
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings
from playwright.sync_api import Error, sync_playwright

from stsfinegrain import Preprocessor, load_corpus, make_model
from stsfinegrain.cli.main import main

os.environ["STSFINEGRAIN_OFFLINE"] = "1"
if os.environ.get("STSFINEGRAIN_DATA"):  # some tests change folder
    os.environ["STSFINEGRAIN_DATA"] = str(Path(os.environ["STSFINEGRAIN_DATA"]).resolve())

# Each test has a cache of its own, in which it would compile the kernels again.
os.environ.setdefault("NUMBA_CACHE_DIR", str(Path(__file__).with_name("__pycache__")))

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def private_cache(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("STSFINEGRAIN_CACHE", str(folder))
    return folder


@pytest.fixture(scope="session")
def data_dir():
    if not os.environ.get("STSFINEGRAIN_DATA"):
        pytest.skip("needs the real corpora: set STSFINEGRAIN_DATA")
    return Path(os.environ["STSFINEGRAIN_DATA"])


@pytest.fixture(scope="session")
def reference_dir(data_dir):
    folder = data_dir.parent / "reference"
    if not folder.is_dir():
        pytest.skip("needs the Java tool's outputs in reference/, beside STSFINEGRAIN_DATA")
    return folder


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Run the command line in this process: `cli("list", "--format", "json")`."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Run(stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        try:
            # Without a path, Playwright starts its own build.
            chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        except Error as error:
            give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
            reason = error.message.splitlines()[0]
            give_up(f"needs `chromium` on PATH, or `playwright install chromium`: {reason}")
        yield chromium
        chromium.close()


@pytest.fixture
def formats():
    return Path(__file__).parent / "formats"


@pytest.fixture(scope="session")
def small_corpus(tmp_path_factory):
    """The path of a file with the first 40 pairs of the sample."""
    sample = load_corpus("sample")
    rows = zip(sample.scores[:40], sample.texts[:40], strict=True)
    path = tmp_path_factory.mktemp("corpus") / "small.tsv"
    path.write_text("".join(f"{score}\t{a}\t{b}\n" for score, (a, b) in rows), encoding="utf-8")
    return path


@pytest.fixture
def pairs(small_corpus):
    return Preprocessor().transform(load_corpus(small_corpus).texts)


@pytest.fixture
def scores(small_corpus):
    return load_corpus(small_corpus).scores.copy()


@pytest.fixture(scope="session")
def news(data_dir):
    return load_corpus("sts.news.sr")


@pytest.fixture(scope="session")
def neural_extra():
    """Skip the test without the extra, but never in CI."""
    if os.environ.get("CI") != "true":
        pytest.importorskip("sentence_transformers", reason="needs the neural extra")


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory, neural_extra):
    """The folder of a real, untrained BERT of two small layers that reads letter by letter."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizerFast

    folder = tmp_path_factory.mktemp("encoder")
    letters = string.ascii_lowercase + string.digits
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{c}" for c in letters)]
    (folder / "vocab.txt").write_text("\n".join(pieces))
    BertTokenizerFast.from_pretrained(folder).save_pretrained(folder)
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=len(pieces),
        hidden_size=16,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=32,
        max_position_embeddings=192,
    )
    BertModel(config).save_pretrained(folder)
    return str(folder)


@pytest.fixture
def quick_model(request):
    """Build any registered model, on the tiny encoder if it takes one."""

    def build(name, **params):
        for key in make_model(name).get_params().keys() & {"encoder", "frozen_encoder"}:
            params[key] = request.getfixturevalue("tiny_encoder")
        return make_model(name, **params)

    return build
