"""The corpora that can be asked for by name, and the recipes that build tasks from their files."""

import csv
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from itertools import combinations
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np

from stsfinegrain.data import published
from stsfinegrain.data.bundled_resources import SAMPLE
from stsfinegrain.data.pairs import PairRow, candidates, numbered
from stsfinegrain.io.downloads import Download

# A task is pinned by a fingerprint, so it has its own rules for words, and not the normalizers'.
_LATIN = str.maketrans("абвгдђежзијклмнопрстћуфхцчш", "abvgdđežzijklmnoprstćufhcčš")
_DIGRAPHS = str.maketrans({"љ": "lj", "њ": "nj", "џ": "dž"})
_MOST_OVERLAP = 0.5
_WRONG_ANSWERS = 4
_DIGITS = 9  # so that a tie is a tie on every processor
_ERROR_COSTS = {"Major": 1.0, "Minor": 0.5}
_FILES_PER_SYSTEM = 4


@dataclass(frozen=True)
class KnownCorpus:
    """A corpus in published `downloads`, or in a `bundled` file. Declaring it reads nothing.

    Without `build` it is one pair file. With it, it is made from the lines of the downloads, and
    `source_texts` finds every text in those. The last `n_test` pairs are its fixed test part.
    """

    description: str
    scale: tuple[float, float]
    downloads: tuple[Download, ...] = ()
    _: KW_ONLY
    fingerprint: str
    bundled: Path | None = None
    build: Callable[..., list[PairRow]] | None = None
    source_texts: Callable[..., list[str]] | None = None
    n_test: int = 0
    grouped_by_first_text: bool = False
    has_sentences_of: str | None = None

    @property
    def licence(self) -> str:
        """The terms on which it may be used."""
        return self.downloads[0].licence if self.downloads else "MIT"

    def read_lines(self) -> list[list[str]]:
        """Fetch the files, and return the lines of each."""
        # paraphrase.sr has a byte order mark in the middle of a file.
        texts = (file.fetch().read_text("utf-8").replace("\ufeff", "") for file in self.downloads)
        return [[line.strip() for line in text.removesuffix("\n").split("\n")] for text in texts]


def build_paraphrases(*parts: list[str]) -> list[PairRow]:
    """Join the training and the test file."""
    rows = ((n, line.split("\t")) for lines in parts for n, line in enumerate(lines, 1))
    return [PairRow(n, a.strip(), b.strip(), float(label)) for n, (label, a, b) in rows]


class _Sentence(NamedTuple):
    line: int
    text: str
    words: tuple[str, ...]
    group: int


def build_tatoeba(
    english: list[str], translations: list[str], languages: list[str]
) -> list[PairRow]:
    """Find a sentence's paraphrase, another translation of its English, among closer lookalikes."""
    sentences = tatoeba_sentences(english, translations, languages)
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


def tatoeba_sentences(
    english: list[str], translations: list[str], languages: list[str]
) -> list[_Sentence]:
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


def build_xsid(validation: list[str], test: list[str]) -> list[PairRow]:
    """Match a request to an assistant with the one example that has its intent."""
    answers: dict[str, str] = {}
    for _, text, intent in _requests(validation):
        answers.setdefault(intent, text)
    items, used = [], set(answers.values())
    for line, text, intent in _requests(test):
        if intent in answers and text not in used:
            used.add(text)
            wrong = [answer for other, answer in answers.items() if other != intent]
            items += candidates(line, text, answers[intent], wrong)
    return items


def _requests(lines: list[str]) -> Iterator[tuple[int, str, str]]:
    """Yield each request's line, text and intent."""
    for number, line in enumerate(lines, 1):
        key, _, value = line.partition(" = ")
        if key == "# text":
            request = number, value.strip()
        elif key == "# intent":
            yield *request, value.strip()


def build_qrev(english: list[str], references: list[str], *files: list[str]) -> list[PairRow]:
    """Set a human translation against a machine's, graded by the errors that people marked.

    Each system has four files: its translations, the marked English, and two people's marks.
    """
    rows: dict[str, int] = {}
    for row, sentence in enumerate(english):
        rows.setdefault(_letters(sentence), row)
    items = []
    for start in range(0, len(files), _FILES_PER_SYSTEM):
        translations, *marked = files[start : start + _FILES_PER_SYSTEM]
        for source, *marks in zip(*marked, strict=True):
            row = rows[_letters("".join(token.split("|")[0] for token in source.split()))]
            items.append(PairRow(row + 1, references[row], translations[row], _gold(marks)))
    return items


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))


def _gold(marks: list[str]) -> float:
    costs = [fmean(_ERROR_COSTS.get(t.split("|")[-1], 0.0) for t in line.split()) for line in marks]
    return round(5 * (1 - fmean(costs)), 6)


def build_xnli(lines: list[str]) -> list[PairRow]:
    """Tell the hypothesis that a premise entails from the one that it contradicts."""
    premises: dict[str, tuple[int, dict[str, str]]] = {}
    for line, row in enumerate(csv.DictReader(lines), 2):
        _, hypotheses = premises.setdefault(row["premise"].strip(), (line, {}))
        hypotheses[row["label"]] = row["hypo"].strip()
    return [
        item
        for premise, (line, by_label) in premises.items()
        for item in candidates(line, premise, by_label["entailment"], [by_label["contradiction"]])
    ]


CORPORA = {
    "sts.news.sr": KnownCorpus(
        "1,192 pairs of news sentences, scored by five annotators",
        (0, 5),
        published.STS_NEWS,
        fingerprint="4b8e26c773502a9a70d671645d094a5fac9d14df610097bb2638aabc1f3f0744",
        has_sentences_of="paraphrase.sr",
    ),
    "clss.phrase-sentence": KnownCorpus(
        "1,000 pairs of a phrase and a news sentence, scored by five annotators",
        (0, 4),
        published.CLSS[:1],
        fingerprint="16d3414567f0cbc3b32f4a55837ce10880c4e15572090fea0580bd1bfe90040a",
    ),
    "clss.sentence-paragraph": KnownCorpus(
        "1,000 pairs of a sentence and a news paragraph, scored by five annotators",
        (0, 4),
        published.CLSS[1:],
        fingerprint="e20a375eb9ba58f938352775fa9b005b0c2c6bf2fe0a2351fc89c372a1c0c29e",
    ),
    "paraphrase.sr": KnownCorpus(
        "835 training and 359 test pairs of news sentences, labelled 0 or 1",
        (0, 1),
        published.PARAPHRASE,
        fingerprint="0a157438d469ad50dce7a87885b275a9930d3d1010bcca570a2c7f8b9b36ebb8",
        build=build_paraphrases,
        n_test=359,
        has_sentences_of="sts.news.sr",
    ),
    "tatoeba.sr": KnownCorpus(
        "460 everyday sentences, each with its paraphrase among 5 candidates",
        (0, 1),
        published.TATOEBA,
        fingerprint="8bdc5222eb676db77e25396f1c8088fcd7d3ca4a6a8a707a82af8a06c5e8b9a4",
        build=build_tatoeba,
        source_texts=lambda english, translations, languages: translations,
    ),
    "xsid.sr": KnownCorpus(
        "443 requests to an assistant, each with an example of its intent among 15",
        (0, 1),
        published.XSID,
        fingerprint="572c34dbbc83b30b5809957501992c9409a10886709a6ec1edf9c6fdc0782766",
        build=build_xsid,
        source_texts=lambda *files: [text for lines in files for _, text, _ in _requests(lines)],
    ),
    "qrev.sr": KnownCorpus(
        "1,057 human and machine translations of reviews, graded by marked errors",
        (0, 5),
        published.QREV,
        fingerprint="e5c7a94672f41939d1c0f3f5098d4e5e3b6ca23cbe1467df6ba47418f58e3a9b",
        build=build_qrev,
        source_texts=lambda _, human, *files: sum(files[::_FILES_PER_SYSTEM], human),
        grouped_by_first_text=True,
    ),
    "xnli.hr": KnownCorpus(
        "1,670 Croatian premises, each with what it entails and what it contradicts",
        (0, 1),
        published.XNLI,
        fingerprint="d9440873068773f222cdb6e265fff5ca2ec3fc9d119a0c884fb24161fc08c55c",
        build=build_xnli,
        source_texts=lambda lines: [
            text.strip() for row in csv.reader(lines[1:]) for text in row[:2]
        ],
    ),
    "contrasts": KnownCorpus(
        "400 model-written, model-labelled choices between a paraphrase and a near copy",
        (0, 1),
        fingerprint="720a29906559de6844a39e5c9ee3e240d9ecf931c53362a5266cf66b8d6aa80f",
        bundled=SAMPLE.with_name("contrasts.tsv"),
    ),
    "sample": KnownCorpus(
        "model-written, model-labelled pairs that show the tool working",
        (0, 5),
        fingerprint="785dc60aa6476a077aaf80fd38c75e56f221e5537849b3071ff92aa89683b053",
        bundled=SAMPLE,
    ),
}
