"""Nearest texts by shared rare words and by the encoder's vectors: what is worth scoring.

Search and dedupe both ask here. It uses no OpenMP, which hangs in a process forked after its use.
"""

import hashlib
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from stsfinegrain._typing import Progress
from stsfinegrain.io.cells import beyond_limits
from stsfinegrain.preprocessing.pairs import Pair, Sentence
from stsfinegrain.scoring.scorer import Scorer, batches, canonical

_WORD_COLUMNS = 1 << 22  # tokens are hashed, so texts can be added without a vocabulary
_FUNCTION_WORD_RARITY = 0.33
_POSTINGS_PER_NEIGHBOUR = 1000  # a query's commoner words are not looked up beyond these
_CELLS_PER_STEP = 1 << 23
_PAIRS_PER_STEP = 8192


@dataclass(frozen=True, eq=False)
class Features:
    """A row for each text: a hash of its canonical form, its words as a unit row, and its vector.

    `codes` are the vectors in 8 bits, and have no columns if the scorer has no encoder.
    Indexes store these, so a change to them is a new file format.
    """

    keys: np.ndarray
    words: Any
    codes: np.ndarray

    @classmethod
    def of(cls, texts: Iterable[str], scorer: Scorer, longest: float = np.inf) -> "Features":
        """Describe some texts. Those of more than `longest` words get no vector."""
        sentences = scorer.preprocessor.sentences(map(comparable, texts))
        short = [at for at, sentence in enumerate(sentences) if len(sentence) <= longest]
        codes = np.zeros((len(sentences), 0), np.int8)
        if scorer.can_embed:
            vectors = scorer.embed_sentences([sentences[at] for at in short])
            codes = np.zeros((len(sentences), vectors.shape[1]), np.int8)
            codes[short] = np.rint(
                127 * vectors / np.abs(vectors).max(1, keepdims=True, initial=1e-9)
            )
        keys = [_hash(canonical(sentence)) for sentence in sentences]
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

    def __getitem__(self, rows: Any) -> "Features":
        return Features(self.keys[rows], self.words[rows], self.codes[rows])

    @cached_property
    def vectors(self) -> np.ndarray:
        """Unit vectors, or zeros for a text that has none."""
        vectors = self.codes.astype(np.float32)
        vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors)).clip(min=1)[:, None]
        return vectors

    def cosines(self, rows: np.ndarray, other: "Features", other_rows: np.ndarray) -> np.ndarray:
        """Return three rows for pairs of texts: the cosines of their vectors and of their words,
        and the share of the first's words that the second has.
        """
        found = np.empty((3, len(rows)))
        for start in range(0, len(rows), _PAIRS_PER_STEP):
            step = slice(start, start + _PAIRS_PER_STEP)
            a, b = self.words[rows[step]], other.words[other_rows[step]]
            vectors = self.vectors[rows[step]], other.vectors[other_rows[step]]
            found[0, step] = np.einsum("ij,ij->i", *vectors)
            found[1, step] = a.multiply(b).sum(axis=1).A1
            found[2, step] = a.multiply(a).multiply(b.sign()).sum(axis=1).A1
        return found


class Neighbours:
    """The search among the `features` of some texts."""

    def __init__(self, features: Features) -> None:
        self.features = features

    def __len__(self) -> int:
        return len(self.features)

    def nearest(
        self, queries: Features, count: int, weights: Sequence[float]
    ) -> list[dict[int, float]]:
        """Return up to `count` texts for each query with their similarities, the highest first.

        A similarity is the `Features.cosines` by these `weights`, or that of the words alone for a
        query with no vector. It is infinite for the query's own canonical form.
        """
        same = self._same_form(queries, count)
        cells = np.unique(
            np.concatenate(
                [same, *self._by_words(queries, count), *self._by_vectors(queries, count)]
            )
        )
        rows, found = np.divmod(cells, max(len(self), 1))
        cosines = queries.cosines(rows, self.features, found)
        scores = np.where(queries.codes[rows].any(axis=1), np.dot(weights, cosines), cosines[1])
        scores[np.isin(cells, same)] = np.inf
        order = np.lexsort((found, -scores, rows))
        return [
            dict(zip(found[own[:count]].tolist(), scores[own[:count]].tolist(), strict=True))
            for own in np.split(order, np.searchsorted(rows, range(1, len(queries))))[
                : len(queries)
            ]
        ]

    def has(self, token: str) -> bool:
        """Tell whether any text has a token."""
        return bool(self._frequencies[_column(token)])

    # These three give each pair of a query and a text as one number.

    def _same_form(self, queries: Features, count: int) -> np.ndarray:
        """Find these by their hashes, since many texts may tie with them on rare words."""
        order, keys = self._sorted_keys
        starts, ends = keys.searchsorted(queries.keys), keys.searchsorted(queries.keys, "right")
        spans = enumerate(zip(starts, np.minimum(ends, starts + count), strict=True))
        return np.concatenate([[], *(n * len(self) + order[i:j] for n, (i, j) in spans)]).astype(
            int
        )

    def _by_words(self, queries: Features, count: int) -> Iterator[np.ndarray]:
        words, postings = queries.words, self._postings
        for query, (start, end) in enumerate(zip(words.indptr, words.indptr[1:], strict=False)):
            columns, weights = words.indices[start:end], words.data[start:end]
            order = np.argsort(sizes := self._frequencies[columns])
            before = sizes[order].cumsum() - sizes[order]
            spans = [
                (slice(*postings.indptr[columns[at] : columns[at] + 2]), weights[at])
                for at in order[before < _POSTINGS_PER_NEIGHBOUR * count]
            ]
            texts = np.concatenate([postings.indices[span] for span, _ in spans])
            texts, places = np.unique(texts, return_inverse=True)
            products = np.concatenate([postings.data[span] * weight for span, weight in spans])
            best = np.argsort(-np.bincount(places, products), kind="stable")[: 2 * count]
            yield query * len(self) + texts[best].astype(int)

    def _by_vectors(self, queries: Features, count: int) -> Iterator[np.ndarray]:
        asked, size = np.flatnonzero(queries.codes.any(axis=1)), len(self)
        groups, per_step = min(max(256, 8 * count), size), max(1, _CELLS_PER_STEP // max(size, 1))
        for start in range(0, len(asked) if size else 0, per_step):
            step = asked[start : start + per_step]
            a, b = queries.vectors[step], self.features.vectors
            # BLAS's threads go on spinning, which would slow the scoring of a single query's hits.
            cosines = a @ b.T if len(queries) > 1 else np.einsum("ij,kj->ik", a, b)
            # The best of some groups bound the best of all from below, at a fraction of the cost.
            peaks = cosines[:, : size // groups * groups].reshape(len(step), -1, groups).max(axis=1)
            least = np.sort(peaks)[:, -min(2 * count, groups), None].clip(min=1e-6)
            rows, found = np.divmod(np.flatnonzero(cosines >= least), size)
            yield step[rows] * size + found

    @cached_property
    def _sorted_keys(self) -> tuple[np.ndarray, np.ndarray]:
        order = np.argsort(self.features.keys, kind="stable")
        return order, self.features.keys[order]

    @cached_property
    def _postings(self) -> Any:
        """The roots of the weights, so that a long text with all of a query's words is found."""
        postings = self.features.words.T.tocsr()
        postings.data **= 0.5
        return postings

    @cached_property
    def _frequencies(self) -> np.ndarray:
        return np.diff(self._postings.indptr)


class Work:
    """Counts texts or pairs for a progress bar, whose total grows as more work turns up."""

    def __init__(self, progress: Progress | None) -> None:
        self._progress, self._done, self._total = progress, 0, 0

    def steps(self, items: Sequence) -> Iterator[list]:
        """Cut the items into lists, and count each once it has been dealt with."""
        self._total += len(items)
        for step in batches(items):
            yield step
            self._done += len(step)
            if self._progress:
                self._progress(self._done, self._total)


def comparable(text: str) -> str:
    """Spell the hash of a text beyond the limits in punctuation, which matches only itself."""
    return f"{_hash(text):b}".replace("0", ",").replace("1", ";") if beyond_limits(text) else text


def prepare_pairs(texts: Sequence[tuple[str, str]], scorer: Scorer) -> list[Pair]:
    """Prepare pairs of texts for the scorer, each distinct text once."""
    distinct = list({text: None for pair in texts for text in pair})
    prepared = scorer.preprocessor.sentences(map(comparable, distinct))
    sentences = dict(zip(distinct, prepared, strict=True))
    return [Pair(sentences[a], sentences[b]) for a, b in texts]


def _hash(text: str) -> int:
    digest = hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8)
    return int.from_bytes(digest.digest(), "little")


def _column(token: str) -> int:
    return zlib.crc32(token.encode(errors="surrogatepass")) % _WORD_COLUMNS


def _word_matrix(sentences: Sequence[Sentence]) -> Any:
    """Return a unit row for each sentence: its tokens, weighted by rarity."""
    rows = list(map(_weights, sentences))
    owners = np.repeat(np.arange(len(rows)), [len(row) for row in rows])
    weights = np.array([weight for row in rows for weight in row.values()])
    weights /= np.sqrt(np.bincount(owners, weights**2)).clip(min=1e-9)[owners]
    cells = owners, np.array([_column(token) for row in rows for token in row], np.int64)
    return sparse.csr_matrix((weights, cells), (len(rows), _WORD_COLUMNS), np.float32)


def _weights(sentence: Sentence) -> dict[str, float]:
    """Leave out function words, which would make every two sentences neighbours."""
    every = dict(zip(sentence.tokens, sentence.rarities.tolist(), strict=True))
    content = {token: rarity for token, rarity in every.items() if rarity > _FUNCTION_WORD_RARITY}
    return content or every or {sentence.text: 1.0}
