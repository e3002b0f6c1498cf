"""The part-of-speech classes that models weigh, the bundled CRF tagger, and CLASSLA's tagger."""

import os
import re
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from stsfinegrain.data.bundled_resources import TAGGER
from stsfinegrain.errors import ResourceError, import_extra
from stsfinegrain.io.files import batched
from stsfinegrain.normalizers.base import Tagger

_REPEATS = re.compile(r"(.)\1+")
_BATCH_SIZE = 256
_CACHED_TOKENS = 1 << 15
_CLASSLA_BATCH = 500  # classla keeps a large object for every token of a document


class TagSet:
    """The classes of each group, and how a tag names its class. `order` numbers the classes."""

    def __init__(self, class_of: Callable[[str], str], order: str = "", **groups: str) -> None:
        self.class_of = class_of
        self.groups = {group: names.split() for group, names in groups.items()}
        self.classes = tuple((order or " ".join(groups.values())).split())

    def group_indices(self) -> list[int]:
        """Return the index of each class's group."""
        found = {name: i for i, names in enumerate(self.groups.values()) for name in names}
        return [found[name] for name in self.classes]


def _multext_class(tag: str) -> str:
    if tag.startswith(("S", "I", "Y")):
        return tag[0]
    name = "M_" + tag[2:3] if tag.startswith("M") else tag[:2]
    return name if name in MULTEXT_EAST.classes else "X"


def _penn_class(tag: str) -> str:
    return tag if tag in PENN.classes else "SYM"


MULTEXT_EAST = TagSet(
    _multext_class,
    order="Nc Np Vm Va Ag As Ap Pp Pd Pi Ps Pq Px Rg Rr S Cc Cs M_c M_o M_m M_s Qz Qq Qo Qr I Y X",
    nouns="Nc Np",
    verbs="Vm Va",
    adjectives="Ag As Ap",
    pronouns="Pp Pd Pi Ps Pq Px",
    adverbs="Rg Rr",
    numerals="M_c M_o M_m M_s",
    other="S Cc Cs Qz Qq Qo Qr I Y X",
)
PENN = TagSet(
    _penn_class,
    verbs="VB VBD VBG VBN VBP VBZ MD RP",
    nouns="NN NNS NNP NNPS CD",
    adverbs="RB RBR RBS WRB",
    adjectives="JJ JJR JJS",
    pronouns="PRP PRP$ WP WP$",
    other="CC DT EX FW IN LS PDT POS SYM TO UH WDT",
)
TAG_SETS = {"sr": MULTEXT_EAST, "en": PENN}


class CrfTagger(Tagger):
    """A CRF trained on SETimes.SR. Its tags name the class alone, without case or number."""

    serbian_only = True

    def tag(self, sentences: list[list[str]]) -> list[list[str]]:
        return _open_crf(TAGGER).tag(sentences)


class Crf:
    """The weight of each feature for each label, and of each label following another.

    scripts/build_tagger.py trains it. Tagging from arrays is several times quicker than CRFsuite:
    each distinct token is looked up once, and all the sentences are decoded side by side.
    """

    def __init__(self, path: Path) -> None:
        with np.load(path) as stored:
            self._labels = stored["labels"].tolist()
            self._transitions = stored["transitions"]
            self._weights = stored["weights"]
            names = stored["clues"].tobytes().decode().split("\n")
        self._rows = {name: row for row, name in enumerate(names)}
        self._cached_scores = lru_cache(_CACHED_TOKENS)(self._token_scores)

    def tag(self, sentences: Sequence[Sequence[str]]) -> list[list[str]]:
        """Return the likeliest labels of each sentence."""
        longest_first = sorted(range(len(sentences)), key=lambda i: -len(sentences[i]))
        order = [i for i in longest_first if sentences[i]]
        tags: list[list[str]] = [[] for _ in sentences]
        for step in batched(order, _BATCH_SIZE):
            for i, path in zip(step, self._viterbi([sentences[i] for i in step]), strict=True):
                tags[i] = [self._labels[label] for label in path[: len(sentences[i])]]
        return tags

    def _token_scores(self, token: str | None) -> np.ndarray:
        """Return a token's scores for its own label, the next token's and the previous one's."""
        found = np.zeros((3, len(self._labels)), np.float32)
        for part, names in enumerate(_token_features(token)):
            rows = [self._rows[name] for name in names if name in self._rows]
            found[part] = self._weights.take(rows, axis=0).sum(axis=0)
        return found

    def _viterbi(self, sentences: list[Sequence[str]]) -> list[list[int]]:
        """Decode sentences that are sorted by falling length, so that those still running lead."""
        lengths = np.array([len(sentence) for sentence in sentences])
        firsts = (lengths + 1).cumsum() - lengths - 1
        rows: dict[str | None, int] = {None: 0}  # None stands for the edge between sentences
        at = np.array([*(rows.setdefault(t, len(rows)) for s in sentences for t in (None, *s)), 0])
        evidence = np.array([self._cached_scores(token) for token in rows])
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
    own, as_previous, as_next = zip(*map(_token_features, [None, *tokens, None]), strict=True)
    return [own[i] + as_previous[i - 1] + as_next[i + 1] for i in range(1, len(own) - 1)]


def _token_features(token: str | None) -> tuple[list[str], list[str], list[str]]:
    """Describe a token for its own label, the next token's and the previous one's."""
    if token is None:  # the edge of a sentence
        return [], ["start"], ["end"]
    word = token.lower()
    kinds = (
        "9" if c.isdigit() else "A" if c.isupper() else "a" if c.isalpha() else c for c in token
    )
    shape = _REPEATS.sub(lambda run: run[1], "".join(kinds))
    own = [f"w{word}", f"f{shape}"]
    own += [f"s{word[-n:]}" for n in range(1, min(6, len(word)))]
    own += [f"p{word[:n]}" for n in range(2, min(6, len(word)))]
    seen = [f"w{word}", f"s{word[-2:]}", f"f{shape}"]
    return own, [f"-{name}" for name in seen], [f"+{name}" for name in seen]


_open_crf = cache(Crf)


class ClasslaTagger(Tagger):
    """Whole MULTEXT-East tags, from CLASSLA's standard Serbian model."""

    serbian_only = True

    def tag(self, sentences: list[list[str]]) -> list[list[str]]:
        return run_classla(sentences, "tokenize,pos", "xpos")


def run_classla(sentences: list[list[str]], processors: str, field: str) -> list[list[str]]:
    """Annotate with CLASSLA, the successor of the paper's ReLDI tagger and lemmatizer."""
    folder = os.environ.get("CLASSLA_RESOURCES_DIR") or Path.home() / "classla_resources"
    pipeline = _classla_pipeline(str(folder), processors)
    filled = [list(sentence) for sentence in sentences if sentence]  # it fails on an empty one
    annotated = (
        [getattr(word, field) or "_" for word in sentence.words]
        for batch in batched(filled, _CLASSLA_BATCH)
        for sentence in pipeline(batch).sentences
    )
    return [next(annotated) if sentence else [] for sentence in sentences]


@cache  # here and not on the adapters, which are pickled for workers
def _classla_pipeline(folder: str, processors: str) -> Any:
    classla = import_extra("classla", "classla")
    try:
        return classla.Pipeline(
            "sr",
            dir=folder,
            processors=processors,
            tokenize_pretokenized=True,
            logging_level="CRITICAL",
        )
    except Exception as error:  # a missing model is a bare Exception, a damaged one anything
        raise ResourceError(
            f"classla cannot load its Serbian models from {folder} ({error}). Download them with: "
            "python -c \"import classla; classla.download('sr', processors='tokenize,pos,lemma')\""
            ", or set CLASSLA_RESOURCES_DIR to the folder that has them."
        ) from error
