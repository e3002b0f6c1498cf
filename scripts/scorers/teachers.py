"""Step 2: MiniLM's and LaBSE's vectors for the plain texts, for each word and for the whole."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cosine_similarity, normalize

from scorers import fitting, networks
from scorers.batches import Prepared, packed, within
from stsfinegrain.models.neural import hub

_LABSE_LAYER = 10  # its last layers serve the first piece alone
_PIECES_PER_BATCH = 2048


@torch.no_grad()
def run_teachers(folder: Path) -> None:
    data = Prepared(folder)
    minilm, labse = (networks.pretrained(name).to(fitting.HALF) for name in (hub.MINILM, hub.LABSE))
    count, widths = int(data.arrays["n_plain"]), (384, 768)
    words = [torch.empty(data.starts[count], width, dtype=torch.bfloat16) for width in widths]
    sentences = [torch.empty(count, width) for width in widths]
    batches = within(np.argsort(data.n_pieces[:count]), data.n_pieces, _PIECES_PER_BATCH)
    for texts in fitting.with_progress(batches):
        tokens, (places, is_token) = data.tokens(texts), data.places(texts)
        m, la = data.pieces("minilm", tokens), data.pieces("labse", tokens)
        small, (inputs, at) = networks.states_of(minilm, m), packed(la)
        layers = labse(**inputs, output_hidden_states=True).hidden_states
        large, last = (layers[layer].flatten(0, 1)[at] for layer in (_LABSE_LAYER, -1))
        for table, states, pieces in zip(words, (small, large), (m, la), strict=True):
            found = networks.mean_by_token(states, pieces, tokens.shape[1])
            table[places[is_token]] = found[is_token].bfloat16()
        sentences[0][texts] = networks.mean_of_all(small.float(), m)
        sentences[1][texts] = labse.pooler(last).float()  # its sentence-transformers dense layer
    for table in words:
        table -= table[::50].float().mean(dim=0)
    fitting.save({"words": words, "sentences": _joined(sentences)}, folder / "teachers.pt")


def _joined(sentences: list[Tensor]) -> Tensor:
    """Centre each teacher's vectors, and reduce the two together to the student's width."""
    units = [normalize(vectors) for vectors in sentences]
    joined = torch.cat([normalize(vectors - vectors.mean(dim=0)) for vectors in units], dim=1)
    return joined @ torch.linalg.eigh(joined.T @ joined).eigenvectors[:, -networks.WIDTH :]


class Targets:
    """What `run_teachers` stored."""

    def __init__(self, folder: Path, data: Prepared) -> None:
        stored = torch.load(folder / "teachers.pt", weights_only=True, mmap=True)
        self.words, self.sentences, self._data = stored["words"], stored["sentences"], data

    def of_words(self, texts: np.ndarray) -> tuple[Tensor, list[Tensor]]:
        """Tell which tokens are words of plain texts, and give each teacher's vectors for those."""
        places, _ = self._data.places(texts)
        is_word = self._data["words"][self._data.tokens(texts)] > 0
        is_word &= torch.tensor(texts < len(self.sentences))[:, None]
        return is_word, [table[places[is_word]].float() for table in self.words]

    def loss(
        self, student: networks.Student, texts: np.ndarray, states: Tensor, sentences: Tensor
    ) -> Tensor:
        """Return how far the student's vectors are from the teachers', where those are known."""
        if not (known := texts < len(self.sentences)).any():
            return torch.zeros(())
        loss = 2 * (1 - cosine_similarity(sentences[known], self.sentences[texts[known]])).mean()
        is_word, targets = self.of_words(texts)
        for readout, wanted in zip(student.readouts, targets, strict=True):
            loss = loss + (1 - cosine_similarity(readout(states[is_word]).float(), wanted)).mean()
        return loss
