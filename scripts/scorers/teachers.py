"""MiniLM's and LaBSE's vectors for the plain texts, joined: for each word, and for the whole."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize
from transformers import AutoModel, AutoTokenizer

from scorers.batches import within
from scorers.fitting import FLOAT
from scorers.networks import HIDDEN
from scorers.plain_texts import Plain
from scorers.references import digest
from stsfinegrain.io.atomic import replacing
from stsfinegrain.io.files import batched
from stsfinegrain.models.general.networks import PREPROCESSOR, WIDTH
from stsfinegrain.models.neural import hub
from stsfinegrain.models.neural.features import word_spans

_WORD_LAYERS = {hub.MINILM: 12, hub.LABSE: 10}  # LaBSE's last two serve the first piece alone
_PIECES_PER_BATCH, _MOST_PIECES = 2500, 160
_TEXTS_PER_FILE = 10_000
_SAMPLE = 6000  # texts, whose vectors give the main directions


class Targets(NamedTuple):
    """A vector for each text, and in one run those of their words, each text's from its `start`."""

    sentences: Tensor
    words: Tensor
    starts: Tensor


def stored_targets(folder: Path, lines: Sequence[Plain]) -> Targets:
    """Return the texts' targets, having computed and stored those that the folder lacks."""
    teachers, parts = cache(lambda: Teachers(lines)), []
    for number, step in enumerate(batched(lines, _TEXTS_PER_FILE), 1):
        path = folder / f"targets-{digest(repr(step))}.pt"
        if not path.exists():
            with replacing(path) as temporary:
                torch.save(tuple(teachers().targets(step)), temporary)
            print(f"Targets: {number} of {-(-len(lines) // _TEXTS_PER_FILE)} files", flush=True)
        parts.append(torch.load(path, weights_only=True))
    sentences, words, starts = zip(*parts, strict=True)
    counts = torch.cat([torch.zeros(1, dtype=int), *(own.diff() for own in starts)])
    return Targets(torch.cat(sentences), torch.cat(words), counts.cumsum(0))


class Teachers:
    """The two encoders. They read a text as it was written, and the student only its words."""

    def __init__(self, sample: Sequence[Plain]) -> None:
        self._tokenizers, self._bodies = {}, {}
        for name in _WORD_LAYERS:
            revision = hub.REVISIONS[name]
            self._tokenizers[name] = AutoTokenizer.from_pretrained(name, revision=revision)
            self._bodies[name] = AutoModel.from_pretrained(
                name, revision=revision, dtype=FLOAT, attn_implementation="eager"
            )
        sentences, words = self._encode([line.text for line in sample[:: len(sample) // _SAMPLE]])
        self._reduce = _Reduction(sentences, WIDTH), _Reduction(words, HIDDEN)

    def targets(self, lines: Sequence[Plain]) -> Targets:
        """A translation's vector is moved halfway to its English original's, which is surer."""
        texts = [line.text for line in lines]
        sentences, words = (f(x) for f, x in zip(self._reduce, self._encode(texts), strict=True))
        if translated := [at for at, line in enumerate(lines) if line.english]:
            english, _ = self._encode([lines[at].english for at in translated])
            sentences[translated] += self._reduce[0](english)
        counts = torch.tensor([0, *map(len, PREPROCESSOR.sentences(texts))])
        return Targets(sentences.half(), words.half(), counts.cumsum(0))

    @torch.no_grad()
    def _encode(self, texts: list[str]) -> tuple[list[Tensor], list[Tensor]]:
        """Return each teacher's unit vectors for the texts, and for all their words in one run."""
        prepared = PREPROCESSOR.sentences(texts)
        spans = [torch.tensor(word_spans(s)).reshape(-1, 2) for s in prepared]
        wholes, words = [], []
        for name, layer in _WORD_LAYERS.items():
            read = self._tokenizers[name]([s.text for s in prepared], return_offsets_mapping=True)
            ids, found = [row[:_MOST_PIECES] for row in read["input_ids"]], {}
            sizes = np.array(list(map(len, ids)))
            for batch in within(np.argsort(sizes), sizes, _PIECES_PER_BATCH):
                rows = {"input_ids": [ids[at] for at in batch]}
                inputs = self._tokenizers[name].pad(rows, return_tensors="pt")
                outputs = self._bodies[name](**inputs, output_hidden_states=True)
                for row, at in enumerate(batch):
                    states = outputs.hidden_states[layer][row, : sizes[at]].float()
                    starts, ends = torch.tensor(read["offset_mapping"][at][: sizes[at]]).T
                    pieces = (starts < spans[at][:, 1:]) & (ends > spans[at][:, :1])
                    whole = outputs.pooler_output[row] if name in hub.POOLED else states.mean(0)
                    found[at] = whole, pieces.float() @ states
            whole, own = zip(*(found[at] for at in range(len(texts))), strict=True)
            wholes.append(normalize(torch.stack(whole).float()))
            words.append(normalize(torch.cat(own).float()))
        return wholes, words


class _Reduction:
    """Centres each teacher's vectors, and keeps the main directions of the two together."""

    def __init__(self, sample: list[Tensor], width: int) -> None:
        self._centres = [vectors.mean(dim=0) for vectors in sample]
        joined = self._joined(sample)
        self._directions = torch.linalg.eigh(joined.T @ joined).eigenvectors.flip(1)[:, :width]

    def __call__(self, vectors: list[Tensor]) -> Tensor:
        return self._joined(vectors) @ self._directions

    def _joined(self, vectors: list[Tensor]) -> Tensor:
        return torch.cat([normalize(x - c) for x, c in zip(vectors, self._centres, strict=True)], 1)
