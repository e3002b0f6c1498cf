"""Nearest neighbours by shared rare words and by the encoder's vectors: what is worth scoring."""

import hashlib
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from stsfinegrain._typing import Progress
from stsfinegrain.io.textfiles import batched
from stsfinegrain.preprocessing.pairs import Pair, Sentence
from stsfinegrain.scoring.scorer import Scorer, canonical

_WORD_COLUMNS = 1 << 22  # tokens are hashed, so texts can be added without a vocabulary
_FUNCTION_WORD_RARITY = 0.33
_LEAST_WORD_COSINE = 0.1
_WORD_SHARE = 0.3  # of a neighbour's similarity, where there are vectors too
_PAIRS_PER_STEP = 8192
_ITEMS_PER_STEP = 1024


@dataclass(frozen=True, eq=False)
class Features:
    """A row for each text: a hash of its wording, its words as a unit row, and its vector.

    `codes` are the vectors in 8 bits, and have no columns if the scorer has no encoder.
    Indexes store these, so a change to them is a new file format.
    """

    keys: np.ndarray
    words: Any
    codes: np.ndarray

    @classmethod
    def of(cls, texts: Sequence[str], scorer: Scorer) -> "Features":
        """Describe some texts."""
        sentences = scorer.preprocessor.sentences(texts)
        vectors = (
            scorer.embed_sentences(sentences) if scorer.can_embed else np.zeros((len(sentences), 0))
        )
        peaks = np.abs(vectors).max(axis=1, keepdims=True, initial=1e-9)
        codes = np.rint(127 * vectors / peaks).astype(np.int8)
        keys = list(map(_key, map(canonical, sentences)))
        return cls(np.array(keys, np.uint64), _word_matrix(sentences), codes)

    @classmethod
    def joined(cls, parts: Sequence["Features"]) -> "Features":
        """Put the rows of several together."""
        return cls(
            np.concatenate([part.keys for part in parts]),
            sparse.vstack([part.words for part in parts], "csr"),
            np.concatenate([part.codes for part in parts]),
        )

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Features":
        """Undo `to_arrays`, with a ValueError for arrays that do not fit together."""
        keys, codes = arrays["keys"], arrays["codes"]
        cells = arrays["weights"].astype(np.float32), arrays["columns"], arrays["starts"]
        words = sparse.csr_matrix(cells, (len(keys), _WORD_COLUMNS))
        words.check_format()
        if keys.ndim != 1 or codes.ndim != 2 or len(codes) != len(keys) or codes.dtype != np.int8:
            raise ValueError("its vectors do not fit its texts")
        return cls(keys, words, codes)

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Return what is stored."""
        words = self.words
        cells = {"weights": words.data, "columns": words.indices, "starts": words.indptr}
        return {"keys": self.keys, "codes": self.codes, **cells}

    def __len__(self) -> int:
        return len(self.keys)

    def __getitem__(self, rows: Sequence[int]) -> "Features":
        return Features(self.keys[rows], self.words[rows], self.codes[rows])

    @cached_property
    def vectors(self) -> np.ndarray:
        """Unit vectors. One more dimension puts the texts with no word far from all others."""
        vectors = np.empty((len(self), self.codes.shape[1] + 1), np.float32)
        vectors[:, :-1], vectors[:, -1] = self.codes, ~self.codes.any(axis=1)
        vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
        return vectors


class Work:
    """Counts texts or pairs for a progress bar, whose total grows as more work turns up."""

    def __init__(self, progress: Progress | None) -> None:
        self._progress, self._done, self._total = progress, 0, 0

    def steps(self, items: Sequence) -> Iterator[list]:
        """Cut the items into lists, and count each once it has been dealt with."""
        self._total += len(items)
        for step in batched(items, _ITEMS_PER_STEP):
            yield step
            self._done += len(step)
            if self._progress:
                self._progress(self._done, self._total)


def prepare_pairs(texts: Sequence[tuple[str, str]], scorer: Scorer) -> list[Pair]:
    """Prepare pairs of texts for the scorer, each distinct text once."""
    distinct = list({text: None for pair in texts for text in pair})
    sentences = dict(zip(distinct, scorer.preprocessor.sentences(distinct), strict=True))
    return [Pair(sentences[a], sentences[b]) for a, b in texts]


class Neighbours:
    """An exact search among the `features` of some texts."""

    def __init__(self, features: Features) -> None:
        self.features = features

    def __len__(self) -> int:
        return len(self.features)

    def nearest(self, queries: Features, count: int) -> list[list[int]]:
        """Return up to `count` texts for each query, the most similar first.

        Those with the query's own wording lead.
        """
        by_words = self._by_words(queries, count)
        rows, found, similarities = by_words.row, by_words.col, by_words.data
        if self.features.codes.shape[1]:
            by_vectors = self._search.kneighbors(queries.vectors, min(count, len(self)), False)
            offsets = len(self) * np.arange(len(queries))
            both = np.union1d(offsets[rows] + found, offsets[:, None] + by_vectors)
            rows, found = np.divmod(both, len(self))
            similarities = self._similarities(queries, rows, found)

        order = np.lexsort((found, -similarities, rows))
        ranked = np.split(found[order], np.searchsorted(rows[order], range(1, len(queries))))
        return [
            list(dict.fromkeys(same + others.tolist()))[:count]
            for same, others in zip(self._same_wording(queries, count), ranked, strict=True)
        ]

    def _by_words(self, queries: Features, count: int) -> Any:
        from joblib import cpu_count
        from sparse_dot_topn import sp_matmul_topn

        return sp_matmul_topn(
            queries.words, self._postings, count, _LEAST_WORD_COSINE, n_threads=cpu_count()
        ).tocoo()

    def _similarities(self, queries: Features, rows: np.ndarray, found: np.ndarray) -> np.ndarray:
        """Blend the two cosines of each query and text."""
        own, blended = self.features, np.empty(len(rows))
        for start in range(0, len(rows), _PAIRS_PER_STEP):
            step = slice(start, start + _PAIRS_PER_STEP)
            a, b = rows[step], found[step]
            by_words = queries.words[a].multiply(own.words[b]).sum(axis=1).A1
            by_vectors = np.einsum("ij,ij->i", queries.vectors[a], own.vectors[b])
            blended[step] = by_vectors + _WORD_SHARE * (by_words - by_vectors)
        return blended

    def _same_wording(self, queries: Features, count: int) -> list[list[int]]:
        """Find these by their hashes, since many texts may tie with them on rare words."""
        order, keys = self._sorted_keys
        starts, ends = keys.searchsorted(queries.keys), keys.searchsorted(queries.keys, "right")
        return [order[start:end][:count].tolist() for start, end in zip(starts, ends, strict=True)]

    @cached_property
    def _sorted_keys(self) -> tuple[np.ndarray, np.ndarray]:
        order = np.argsort(self.features.keys, kind="stable")
        return order, self.features.keys[order]

    @cached_property
    def _postings(self) -> Any:
        return self.features.words.T.tocsr()

    @cached_property
    def _search(self) -> Any:
        from sklearn.neighbors import NearestNeighbors

        return NearestNeighbors(algorithm="brute").fit(self.features.vectors)


def _key(text: str) -> int:
    digest = hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8)
    return int.from_bytes(digest.digest(), "little")


def _word_matrix(sentences: Sequence[Sentence]) -> Any:
    """Return a unit row for each sentence: its tokens, weighted by rarity."""
    rows = list(map(_weights, sentences))
    owners = np.repeat(np.arange(len(rows)), [len(row) for row in rows])
    weights = np.array([weight for row in rows for weight in row.values()])
    weights /= np.sqrt(np.bincount(owners, weights**2)).clip(min=1e-9)[owners]
    hashes = [zlib.crc32(token.encode(errors="surrogatepass")) for row in rows for token in row]
    cells = owners, np.array(hashes, np.int64) % _WORD_COLUMNS
    return sparse.csr_matrix((weights, cells), (len(rows), _WORD_COLUMNS), np.float32)


def _weights(sentence: Sentence) -> dict[str, float]:
    """Leave out function words, which would make every two sentences neighbours."""
    every = dict(zip(sentence.tokens, sentence.rarities.tolist(), strict=True))
    telling = {token: rarity for token, rarity in every.items() if rarity > _FUNCTION_WORD_RARITY}
    return telling or every or {sentence.text: 1.0}
