"""The bundled tagger: a conditional random field over the 29 Serbian classes and punctuation.

CRFsuite trains it. Tagging reads the same weights from arrays, which is several times quicker:
each distinct token is looked up once, and all the sentences are decoded side by side.
"""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from stsfinegrain.data.bundled_resources import TAGGER
from stsfinegrain.errors import InputError
from stsfinegrain.normalizers.base import Tagger

_REPEATS = re.compile(r"(.)\1+")
_SENTENCES_PER_STEP = 256
_TOKENS_REMEMBERED = 1 << 15


class CrfTagger(Tagger):
    """A CRF trained on SETimes.SR. Its tags name the class alone, without case or number."""

    def __init__(self, language: str = "sr") -> None:
        if language != "sr":
            raise InputError(
                "The bundled tagger knows Serbian only. Give Penn Treebank tags with --tags "
                "or --conllu, or register a tagger of your own."
            )
        super().__init__(language)

    def tag(self, sentences: list[list[str]]) -> list[list[str]]:
        return _bundled().tag(sentences)


class Crf:
    """The weight of each clue for each label, and of each label following another."""

    def __init__(self, path: Path) -> None:
        with np.load(path) as stored:
            self._labels = stored["labels"].tolist()
            self._transitions = stored["transitions"]
            self._weights = stored["weights"]
            clues = stored["clues"].tobytes().decode().split("\n")
        self._rows = {clue: row for row, clue in enumerate(clues)}
        self._evidence = lru_cache(_TOKENS_REMEMBERED)(self._evidence_of)

    def tag(self, sentences: Sequence[Sequence[str]]) -> list[list[str]]:
        """Return the likeliest labels of each sentence."""
        longest_first = sorted(range(len(sentences)), key=lambda i: -len(sentences[i]))
        order = [i for i in longest_first if sentences[i]]
        tags: list[list[str]] = [[] for _ in sentences]
        for start in range(0, len(order), _SENTENCES_PER_STEP):
            step = order[start : start + _SENTENCES_PER_STEP]
            for i, path in zip(step, self._viterbi([sentences[i] for i in step]), strict=True):
                tags[i] = [self._labels[label] for label in path[: len(sentences[i])]]
        return tags

    def _evidence_of(self, token: str | None) -> np.ndarray:
        """Return what a token says for each label: of itself, the next token and the previous."""
        found = np.zeros((3, len(self._labels)), np.float32)
        for part, clues in enumerate(_EDGE if token is None else _clues(token)):
            rows = [self._rows[clue] for clue in clues if clue in self._rows]
            found[part] = self._weights.take(rows, axis=0).sum(axis=0)
        return found

    def _viterbi(self, sentences: list[Sequence[str]]) -> list[list[int]]:
        """Decode sentences that are sorted by falling length, so that those still running lead."""
        lengths = np.array([len(sentence) for sentence in sentences])
        firsts = (lengths + 1).cumsum() - lengths - 1
        rows: dict[str | None, int] = {None: 0}  # None stands for the edge between sentences
        at = np.array([*(rows.setdefault(t, len(rows)) for s in sentences for t in (None, *s)), 0])
        evidence = np.array([self._evidence(token) for token in rows])
        scores = evidence[at[1:-1], 0] + evidence[at[:-2], 1] + evidence[at[2:], 2]

        running = [np.count_nonzero(lengths > position) for position in range(lengths[0])]
        totals = [scores[firsts]]  # of the best path to each label, at each position
        for position, n in list(enumerate(running))[1:]:
            arrivals = totals[-1][:n].T.copy()[:, None] + self._transitions[:, :, None]
            totals.append(arrivals.max(axis=0).T + scores[firsts[:n] + position])

        paths = np.zeros((len(sentences), lengths[0] + 1), int)
        for position, going_on in reversed(list(enumerate([*running[1:], 0]))):
            totals[position][:going_on] += self._transitions.T[paths[:going_on, position + 1]]
            paths[: running[position], position] = totals[position].argmax(axis=1)
        return paths.tolist()


def features(tokens: Sequence[str]) -> list[list[str]]:
    """Describe each token by its own spelling and that of its neighbours, for CRFsuite."""
    clues = [_EDGE, *map(_clues, tokens), _EDGE]
    return [
        clues[i].own + clues[i - 1].as_previous + clues[i + 1].as_next
        for i in range(1, len(clues) - 1)
    ]


def save_crf(trained: Any, path: Path) -> None:
    """Store the weights of an open `pycrfsuite.Tagger` as `Crf` reads them."""
    dump, labels = trained.info(), trained.labels()
    rows = {clue: row for row, clue in enumerate(sorted({c for c, _ in dump.state_features}))}
    weights = np.zeros((len(rows), len(labels)), np.float32)
    for (clue, label), weight in dump.state_features.items():
        weights[rows[clue], labels.index(label)] = weight
    transitions = [[dump.transitions.get((a, b), 0) for b in labels] for a in labels]
    np.savez_compressed(
        path,
        labels=labels,
        transitions=np.array(transitions, np.float32),
        weights=weights,
        clues=np.frombuffer("\n".join(rows).encode(), np.uint8),
    )


class _Clues(NamedTuple):
    own: list[str]
    as_previous: list[str]
    as_next: list[str]


_EDGE = _Clues([], ["start"], ["end"])


def _clues(token: str) -> _Clues:
    word = token.lower()
    kinds = (
        "9" if c.isdigit() else "A" if c.isupper() else "a" if c.isalpha() else c for c in token
    )
    shape = _REPEATS.sub(lambda run: run[1], "".join(kinds))
    own = [f"w{word}", f"f{shape}"]
    own += [f"s{word[-n:]}" for n in range(1, min(6, len(word)))]
    own += [f"p{word[:n]}" for n in range(2, min(6, len(word)))]
    seen = [f"w{word}", f"s{word[-2:]}", f"f{shape}"]
    return _Clues(own, [f"-{clue}" for clue in seen], [f"+{clue}" for clue in seen])


@cache
def _bundled() -> Crf:
    return Crf(TAGGER)
