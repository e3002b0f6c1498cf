"""`tatoeba.sr`: find a sentence's paraphrase among sentences that look more like it.

Two translations of one English sentence are paraphrases. The task is pinned by a fingerprint, so
it splits and transliterates words by rules of its own, which no change to the normalizers moves.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from stsfinegrain.data.corpora.choices import Item, candidates, numbered

_LATIN = str.maketrans("абвгдђежзијклмнопрстћуфхцчш", "abvgdđežzijklmnoprstćufhcčš")
_DIGRAPHS = str.maketrans({"љ": "lj", "њ": "nj", "џ": "dž"})
_MOST_OVERLAP = 0.5
_WRONG_ANSWERS = 4
_DIGITS = 9  # so that a tie is a tie on every processor


class _Sentence(NamedTuple):
    line: int
    text: str
    words: tuple[str, ...]
    group: int


def build(english: list[str], translations: list[str], languages: list[str]) -> list[Item]:
    """Make the task from the lines of the three published files."""
    sentences = _grouped(english, translations, languages)
    questions = list(_paraphrases(sentences))
    items = []
    for (question, answer), row in zip(questions, _similarities(questions, sentences), strict=True):
        wrong: dict[int, str] = {}
        for index in np.argsort(-row, kind="stable"):
            other = sentences[index]
            if other.group != question.group and set(other.words) != set(question.words):
                wrong.setdefault(other.group, other.text)
            if len(wrong) == _WRONG_ANSWERS:
                break
        items += candidates(question.line, question.text, answer.text, wrong.values())
    return items


def source_texts(english: list[str], translations: list[str], languages: list[str]) -> list[str]:
    """Return every translation, the Bosnian and Croatian ones too."""
    return translations


def _grouped(english: list[str], translations: list[str], languages: list[str]) -> list[_Sentence]:
    """Return each distinct Serbian sentence, in a group with all that share an English side."""
    from scipy.cluster.hierarchy import DisjointSet

    groups = DisjointSet()
    first: dict[tuple[str, ...], tuple[int, str]] = {}
    for line, (source, text, language) in enumerate(
        zip(english, translations, languages, strict=True), 1
    ):
        if language.startswith("srp_"):
            words = _words(text)
            first.setdefault(words, (line, text))
            groups.add(source)
            groups.add(words)
            groups.merge(source, words)
    numbers = numbered(groups[words] for words in first).tolist()
    return [_Sentence(*first[words], words, n) for words, n in zip(first, numbers, strict=True)]


def _words(text: str) -> tuple[str, ...]:
    latin = unicodedata.normalize("NFC", text.lower().translate(_LATIN | _DIGRAPHS))
    return tuple(re.findall(r"\w+", latin))


def _paraphrases(sentences: Sequence[_Sentence]) -> Iterator[tuple[_Sentence, _Sentence]]:
    """Yield the two least alike sentences of each group, if they are unlike enough."""
    groups: dict[int, list[_Sentence]] = {}
    for sentence in sentences:
        groups.setdefault(sentence.group, []).append(sentence)
    for members in groups.values():
        pair = min(combinations(members, 2), key=_overlap, default=None)
        if pair and _overlap(pair) <= _MOST_OVERLAP:
            yield pair


def _overlap(pair: tuple[_Sentence, _Sentence]) -> float:
    a, b = ({word[:4] for word in sentence.words} for sentence in pair)
    return len(a & b) / len(a | b)


def _similarities(
    questions: Sequence[tuple[_Sentence, _Sentence]], sentences: Sequence[_Sentence]
) -> np.ndarray:
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 4))
    matrix = vectorizer.fit_transform(" ".join(sentence.words) for sentence in sentences)
    asked = vectorizer.transform(" ".join(question.words) for question, _ in questions)
    return (asked @ matrix.T).toarray().round(_DIGITS)
