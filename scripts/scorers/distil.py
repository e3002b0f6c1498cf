"""Step 3: teach the student, which has lost some of MiniLM's layers, both teachers' vectors."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from scorers import fitting, networks
from scorers.batches import Prepared, by_length
from scorers.teachers import Targets

_EPOCHS = {
    "own": 3,
    "news": 2,
    "tatoeba": 3,
    "novels": 2,
    "definitions": 2,
    "words": 2,
    "varied": 2,
}
_PIECES_PER_BATCH = 2048
_BATCHES_TO_START = 60


def distil(folder: Path) -> None:
    torch.manual_seed(0)
    data, random = Prepared(folder), np.random.default_rng(0)
    targets, student = Targets(folder, data), networks.new_student(data)
    texts = np.concatenate([np.tile(data.arrays[f"plain_{n}"], k) for n, k in _EPOCHS.items()])
    sizes = data.n_pieces[texts]
    batches = [texts[at] for at in by_length(sizes, sizes, _PIECES_PER_BATCH, random)]
    start_outputs(student, data, targets, batches[-_BATCHES_TO_START:])

    def loss_of(batch: np.ndarray) -> Tensor:
        return targets.loss(student, batch, *student.encode(data, data.tokens(batch)))

    fitting.optimize(student, (3e-4, 5e-4), batches, loss_of)
    fitting.report(student, data)
    fitting.save(student.state_dict(), folder / "distilled.pt")


@torch.no_grad()
def start_outputs(
    student: networks.Student, data: Prepared, targets: Targets, batches: list[np.ndarray]
) -> None:
    """Fit the new output layers by least squares, so that their first errors spoil nothing."""
    found = []
    for texts in batches:
        tokens, (is_word, wanted) = data.tokens(texts), targets.of_words(texts)
        pieces = data.pieces("student", tokens)
        with fitting.half_precision():
            states = networks.states_of(student.body, pieces).float()
        words = networks.mean_by_token(states, pieces, tokens.shape[1])[is_word]
        found.append(
            [networks.mean_of_all(states, pieces), targets.sentences[texts], words, *wanted]
        )
    means, sentences, words, *wanted = map(torch.cat, zip(*found, strict=True))
    _fit(student.to_sentence, means, sentences)
    for readout, vectors in zip(student.readouts, wanted, strict=True):
        _fit(readout, words, vectors)


def _fit(layer: nn.Linear, inputs: Tensor, wanted: Tensor) -> None:
    centred, wanted = inputs - inputs.mean(dim=0), wanted * inputs.std() / wanted.std()
    gram = centred.T @ centred
    gram.diagonal().add_(0.02 * gram.diagonal().mean())
    layer.weight.copy_(torch.linalg.solve(gram, centred.T @ wanted).T)
    layer.bias.copy_(wanted.mean(dim=0) - layer.weight @ inputs.mean(dim=0))
