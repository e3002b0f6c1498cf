"""Word vectors from a pretrained sentence encoder."""

from collections.abc import Sequence

import numpy as np

from stsfinegrain._typing import Progress
from stsfinegrain.models.neural.pretrained import load_sentence_transformer
from stsfinegrain.normalizers.folding import fold

# These make an encoder read `fly` as a noun or as a verb. Serbian endings do that by themselves.
_ENGLISH_FRAMES = {"n": "the {}", "v": "to {}", "a": "very {}"}
_BATCH_SIZE = 128


class WordEncoder:
    """Encodes each word or phrase once, as if it were a sentence."""

    def __init__(self, name: str, language: str) -> None:
        self.name = name
        self.frames = _ENGLISH_FRAMES if language == "en" else {}
        self._language = language
        self._model = load_sentence_transformer(name)
        self._encoded: dict[str, np.ndarray] = {}

    def encode(
        self, words: Sequence[str], pos: str = "", progress: Progress | None = None
    ) -> np.ndarray:
        """Return a row for each word, read in the frame of this part of speech if it has one."""
        texts = [self.frames.get(pos, "{}").format(self._spelling(word)) for word in words]
        new = sorted(sorted({text for text in texts if text not in self._encoded}), key=len)
        for start in range(0, len(new), _BATCH_SIZE):
            batch = new[start : start + _BATCH_SIZE]
            rows = self._model.encode(batch, batch_size=_BATCH_SIZE, show_progress_bar=False)
            self._encoded.update(zip(batch, rows, strict=True))
            if progress:
                progress(start + len(batch), len(new))
        return np.array([self._encoded[text] for text in texts], float)

    def _spelling(self, word: str) -> str:
        return (fold(word).lower() if self._language == "sr" else word).replace("_", " ")
