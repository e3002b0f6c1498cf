"""Whether a system is tested on sentences that it was trained on."""

import hashlib
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np

from stsfinegrain.data.corpora.corpus import load_corpus
from stsfinegrain.data.corpora.known import CORPORA
from stsfinegrain.errors import ResourceError
from stsfinegrain.optimization.copies import text_key


def text_hashes(texts: Iterable[str]) -> np.ndarray:
    """Return the sorted, distinct hashes of texts, as a scorer keeps them in `seen`."""
    return np.unique(_hashes(texts))


def count_seen(texts: Sequence[tuple[str, str]], seen: np.ndarray) -> int:
    """Count the pairs with a text whose hash is in `seen`."""
    found = np.isin(_hashes(text for pair in texts for text in pair), seen)
    return int(found.reshape(-1, 2).any(axis=1).sum())


def hashes_of_corpus(name: str) -> np.ndarray | None:
    """Return the hashes of a named corpus's texts, if it is on this machine."""
    with suppress(ResourceError):
        if name in CORPORA and all(file.find() for file in CORPORA[name].downloads):
            return text_hashes(text for pair in load_corpus(name).texts for text in pair)
    return None


def seen_by_name(trained_on: str, tested_on: Sequence[str | None]) -> bool | None:
    """Judge from the corpora's names alone. None says that those do not tell."""
    related = CORPORA[trained_on].has_sentences_of if trained_on in CORPORA else None
    if any(name in (trained_on, related) for name in filter(None, tested_on)):
        return True
    return None


def _hashes(texts: Iterable[str]) -> np.ndarray:
    keys = (text_key(text).encode(errors="surrogatepass") for text in texts)
    digests = b"".join(hashlib.blake2b(key, digest_size=8).digest() for key in keys)
    return np.frombuffer(digests, "<u8").astype(np.uint64)
