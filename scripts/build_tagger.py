"""Rebuild the bundled tagger from SETimes.SR, and print its accuracy on the development set.

Usage: python scripts/build_tagger.py FOLDER, where FOLDER holds train.conllu and dev.conllu.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pycrfsuite

from stsfinegrain.data.bundled_resources import TAGGER
from stsfinegrain.data.conllu import read_conllu
from stsfinegrain.io.atomic import replacing
from stsfinegrain.normalizers.folding import fold
from stsfinegrain.normalizers.taggers import MULTEXT_EAST, CrfTagger, features

PUNCTUATION = "Z"


def shortest_tag(tag: str) -> str:
    """Cut a tag down to its class, keeping it a valid MULTEXT-East tag."""
    return tag if tag == PUNCTUATION else MULTEXT_EAST.class_of(tag).replace("_", "-")


def read(path: Path) -> list[tuple[list[str], list[str]]]:
    return [
        ([fold(token.form) for token in sentence], [shortest_tag(token.tag) for token in sentence])
        for sentence in read_conllu(path)
    ]


def save_crf(trained: pycrfsuite.Tagger, path: Path) -> None:
    """Store the weights of an open tagger as `Crf` reads them."""
    dump, labels = trained.info(), trained.labels()
    rows = {name: row for row, name in enumerate(sorted({c for c, _ in dump.state_features}))}
    weights = np.zeros((len(rows), len(labels)), np.float32)
    for (name, label), weight in dump.state_features.items():
        weights[rows[name], labels.index(label)] = weight
    transitions = [[dump.transitions.get((a, b), 0) for b in labels] for a in labels]
    np.savez_compressed(
        path,
        labels=labels,
        transitions=np.array(transitions, np.float32),
        weights=weights,
        clues=np.frombuffer("\n".join(rows).encode(), np.uint8),
    )


def main(folder: Path) -> None:
    trainer = pycrfsuite.Trainer(verbose=False)
    for tokens, tags in read(folder / "train.conllu"):
        trainer.append(features(tokens), tags)
    trainer.set_params({"c1": 0.05, "c2": 0.02, "max_iterations": 120})
    with TemporaryDirectory() as scratch, replacing(TAGGER) as path:
        trainer.train(f"{scratch}/crf")
        trained = pycrfsuite.Tagger()
        with trained.open(f"{scratch}/crf"):
            save_crf(trained, path)

    sentences, wanted = zip(*read(folder / "dev.conllu"), strict=True)
    right = [
        found == tag
        for tagged, tags in zip(CrfTagger().tag(list(sentences)), wanted, strict=True)
        for found, tag in zip(tagged, tags, strict=True)
        if tag != PUNCTUATION
    ]
    print(f"{sum(right) / len(right):.2%} of {len(right):,} classes, punctuation apart")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
