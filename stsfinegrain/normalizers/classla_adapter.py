"""CLASSLA, the successor of the paper's ReLDI tagger and lemmatizer, from the `classla` extra."""

import os
from functools import cache
from pathlib import Path
from typing import Any

from stsfinegrain.errors import InputError, ResourceError, import_extra
from stsfinegrain.normalizers.base import Normalizer, Tagger

_SENTENCES_AT_ONCE = 500  # classla keeps a large object for every token of a document


class ClasslaLemmatizer(Normalizer):
    """Lemmas in context, from CLASSLA's standard Serbian models."""

    def normalize(self, sentences: list[list[str]]) -> list[list[str]]:
        return _annotate(sentences, self.language, "tokenize,pos,lemma", "lemma")


class ClasslaTagger(Tagger):
    """Whole MULTEXT-East tags, from CLASSLA's standard Serbian model."""

    def tag(self, sentences: list[list[str]]) -> list[list[str]]:
        return _annotate(sentences, self.language, "tokenize,pos", "xpos")


def _annotate(
    sentences: list[list[str]], language: str, processors: str, field: str
) -> list[list[str]]:
    if language != "sr":
        raise InputError("classla has no English models. Choose another normalizer or tagger.")
    folder = os.environ.get("CLASSLA_RESOURCES_DIR") or Path.home() / "classla_resources"
    pipeline = _pipeline(str(folder), processors)
    filled = [list(sentence) for sentence in sentences if sentence]  # it fails on an empty one
    annotated = (
        [getattr(word, field) or "_" for word in sentence.words]
        for start in range(0, len(filled), _SENTENCES_AT_ONCE)
        for sentence in pipeline(filled[start : start + _SENTENCES_AT_ONCE]).sentences
    )
    return [next(annotated) if sentence else [] for sentence in sentences]


@cache  # here and not on the adapters, which are pickled for workers
def _pipeline(folder: str, processors: str) -> Any:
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
