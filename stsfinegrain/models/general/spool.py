"""Keeping encodings in a temporary file, for a job that comes back to very many texts."""

import weakref
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from tempfile import SpooledTemporaryFile
from typing import IO

import numpy as np

from stsfinegrain.errors import ResourceError
from stsfinegrain.models.general.encoder import WIDTH, OnnxEncoder, Words
from stsfinegrain.models.neural.encoder import Encoding
from stsfinegrain.preprocessing.pairs import Sentence

_BYTES_IN_MEMORY = 1 << 24
_MOST_BYTES = 1 << 31  # about 180,000 news sentences; any more are encoded anew each time


@dataclass(frozen=True, eq=False)
class SpoolingEncoder(OnnxEncoder):
    """Encodes each text once. It serves one job, on one thread, and its file goes when it does."""

    _offsets: dict[Words, int] = field(default_factory=dict, init=False, repr=False)

    def encode(self, sentences: Sequence[Sentence]) -> list[Encoding]:
        """Read back the texts that it has met, and encode the others."""
        distinct = {sentence.words: sentence for sentence in sentences}
        new = {words: s for words, s in distinct.items() if words not in self._offsets}
        found = dict(zip(new, super().encode(list(new.values())), strict=True))
        try:
            for words, encoding in found.items():
                self._write(words, encoding)
            found |= {words: self._read(words) for words in distinct if words not in new}
        except OSError as error:
            raise ResourceError(
                f"The texts' encodings cannot be kept in the temporary folder: {error.strerror}. "
                "Free 2 GB there, or name another folder in TMPDIR."
            ) from error
        return [found[sentence.words] for sentence in sentences]

    def _write(self, words: Words, encoding: Encoding) -> None:
        if (end := self._file.seek(0, 2)) < _MOST_BYTES:
            self._file.write(encoding.sentence.tobytes() + encoding.words.tobytes())
            self._offsets[words] = end

    def _read(self, words: Words) -> Encoding:
        self._file.seek(self._offsets[words])
        sentence = np.frombuffer(self._file.read(4 * WIDTH), np.float32)
        vectors = np.frombuffer(self._file.read(2 * WIDTH * len(words)), np.float16)
        return Encoding(sentence, vectors.reshape(1, len(words), WIDTH))

    @cached_property
    def _file(self) -> IO[bytes]:
        file = SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file
