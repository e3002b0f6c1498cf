"""Teaching the encoder its teachers' vectors."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cosine_similarity

from scorers.batches import Text, encode, within
from scorers.fitting import optimize
from scorers.networks import Encoder
from scorers.teachers import Targets
from stsfinegrain.models.general.networks import WIDTH

_RATE = 3e-4
_PIECES_PER_BATCH = 2000
_BATCHES_TO_START = 24
_SENTENCE_WEIGHT = 2


class Lessons:
    """The teachers' targets, by the words that the student reads."""

    def __init__(self, texts: Sequence[Text], targets: Targets) -> None:
        self._numbers, self._targets = {text.words: n for n, text in enumerate(texts)}, targets

    def of(self, texts: Sequence[Text]) -> tuple[Tensor, Tensor]:
        """Return the targets for texts, and for all their words in one run."""
        sentences, words, starts = self._targets
        at = [self._numbers[text.words] for text in texts]
        runs = [words[starts[n] : starts[n + 1]].float() for n in at]
        return sentences[at].float(), torch.cat(runs)

    def loss(
        self, encoder: Encoder, texts: Sequence[Text], wholes: Tensor, words: Tensor
    ) -> Tensor:
        """Return how far the encoded texts are from their targets, where they have any."""
        known = torch.tensor([text.words in self._numbers for text in texts])
        if not known.any():
            return torch.zeros(())
        wanted = self.of([text for text in texts if text.words in self._numbers])
        known_words = known.repeat_interleave(torch.tensor([len(text.words) for text in texts]))
        found = encoder.to_sentence(wholes[known]), encoder.to_teachers(words[known_words])
        gaps = [
            1 - cosine_similarity(x.float(), y).mean() for x, y in zip(found, wanted, strict=True)
        ]
        return _SENTENCE_WEIGHT * gaps[0] + gaps[1]


def distil(encoder: Encoder, texts: Sequence[Text], lessons: Lessons, checkpoint: Path) -> None:
    """Train in one pass over the texts, among which one may stand several times."""
    shuffler, sizes = np.random.default_rng(0), np.array([len(text.ids) for text in texts])
    order = np.lexsort((shuffler.random(len(texts)), sizes))
    numbers = within(order, sizes, _PIECES_PER_BATCH)
    batches = [[texts[at] for at in numbers[n]] for n in shuffler.permutation(len(numbers))]
    _start_outputs(encoder, batches[-_BATCHES_TO_START:], lessons)

    def loss_of(batch: list[Text]) -> Tensor:
        return lessons.loss(encoder, batch, *encode(encoder, batch))

    optimize([encoder], [_RATE], batches, loss_of, checkpoint)
    for new, old in zip(
        encoder.to_words.parameters(), encoder.to_teachers.parameters(), strict=True
    ):
        new.data = old.data[:WIDTH].clone()


@torch.no_grad()
def _start_outputs(encoder: Encoder, batches: list[list[Text]], lessons: Lessons) -> None:
    """Fit the new output layers by least squares, so that their first errors spoil nothing."""
    found = ((*encode(encoder, batch), *lessons.of(batch)) for batch in batches)
    wholes, words, *wanted = map(torch.cat, zip(*found, strict=True))
    _fit(encoder.to_sentence, wholes, wanted[0])
    _fit(encoder.to_teachers, words, wanted[1])


def _fit(layer: nn.Linear, inputs: Tensor, wanted: Tensor) -> None:
    centred, wanted = inputs - inputs.mean(dim=0), wanted * inputs.std() / wanted.std()
    gram = centred.T @ centred
    gram.diagonal().add_(0.02 * gram.diagonal().mean())
    layer.weight.copy_(torch.linalg.solve(gram, centred.T @ wanted).T)
    layer.bias.copy_(wanted.mean(dim=0) - layer.weight @ inputs.mean(dim=0))
