"""Keeping the benchmark's sentences out of what a bundled scorer learns from."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache

from stsfinegrain import ResourceError, load_corpus
from stsfinegrain.data.tasks import CORPORA
from stsfinegrain.normalizers.cleaning import clean
from stsfinegrain.normalizers.folding import bare_spelling

_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_OPTIONAL = "clss.sentence-paragraph"


@lru_cache(maxsize=1 << 20)
def letters(text: str) -> str:
    """Return a text without its script, case, diacritics, spaces and punctuation."""
    return _NOT_ALPHANUMERIC.sub("", bare_spelling(text))


@cache
def all_texts() -> list[str]:
    """Return every text in every named corpus's files, used in a task or not."""
    texts = []
    for name, known in CORPORA.items():
        try:
            texts += [text for pair in load_corpus(name).texts for text in pair]
        except ResourceError:
            if name != _OPTIONAL:
                raise
            print(f"{name} is not here, so it is not checked.")
        if known.source_texts:
            texts += known.source_texts(*known.read_lines())
    return list(dict.fromkeys(texts))


@cache
def benchmark_texts() -> frozenset[str]:
    """Return the `letters` of each of those."""
    return frozenset(letters(form) for text in all_texts() for form in (text, clean(text)))


def is_tested(*texts: str) -> bool:
    """Tell whether any of these texts is in a benchmark."""
    return any(letters(text) in benchmark_texts() for text in texts)


def refuse_tested(texts: Iterable[str]) -> None:
    """Stop the build if a text that is to be learned from got past the filters."""
    if found := [text for text in texts if is_tested(text)]:
        raise SystemExit(f"{len(found)} training texts are in a benchmark, such as: {found[0]}")
