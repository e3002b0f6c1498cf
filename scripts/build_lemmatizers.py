"""Rebuild the two BTagger-style models and the list of function words from SETimes.SR.

Usage: python scripts/build_lemmatizers.py FOLDER, where FOLDER holds train.conllu and dev.conllu.
It ends by printing each lemmatizer's accuracy on the development set.
"""

import random
import sys
from collections import Counter, defaultdict
from collections.abc import Callable
from difflib import SequenceMatcher
from functools import cache
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Prefix

from stsfinegrain.data.conllu import Token, read_conllu
from stsfinegrain.errors import ResourceError
from stsfinegrain.io.atomic import replacing
from stsfinegrain.io.rendering import PrintedTable
from stsfinegrain.normalizers.base import make_normalizer
from stsfinegrain.normalizers.folding import fold
from stsfinegrain.normalizers.lemmatizers import SUFFIX_MODEL, SUFFIX_PREFIX_MODEL, Edit, features
from stsfinegrain.normalizers.taggers import CrfTagger
from stsfinegrain.normalizers.wordlist import FUNCTION_WORDS

EPOCHS = 10
MARGIN = 10  # by which the right label must win; chosen on the last 12% of train.conllu
WEIGHT_STEPS = 10  # averaged weights are stored in tenths of an update
MIN_STEM = 2  # one shared letter in mid-word is chance, as in nije and biti
PUNCTUATION = "Z"
# Pronoun, preposition, conjunction, particle and auxiliary.
CLOSED_CLASSES = ("P", "S", "C", "Q", "Va")
LEMMATIZERS = ("none", "lemmagen", "cst", "btagger-suffix", "btagger-suffix-prefix")

Sentences = list[list[Token]]
Weights = dict[str, dict[int, int]]


def read(path: Path) -> Sentences:
    return [
        [token._replace(form=fold(token.form), lemma=fold(token.lemma).lower()) for token in tokens]
        for tokens in read_conllu(path)
    ]


def forms(sentences: Sentences) -> list[list[str]]:
    return [[token.form for token in sentence] for sentence in sentences]


def function_words(sentences: Sentences) -> list[str]:
    """Return the words that belong to a closed class more often than not."""
    votes: Counter[str] = Counter()
    for sentence in sentences:
        for token in sentence:
            votes[token.form.lower()] += 1 if token.tag.startswith(CLOSED_CLASSES) else -1
    return sorted(+votes)


def suffix_edit(word: str, lemma: str) -> Edit:
    """Keep the start that the two have in common.

    >>> tuple(suffix_edit("najnovijeg", "nov"))
    ('', '', 'ajnovijeg', 'ov')
    """
    shared = Prefix.similarity(word, lemma)
    return Edit("", "", word[shared:], lemma[shared:])


def suffix_prefix_edit(word: str, lemma: str) -> Edit:
    """Keep the longest substring that the two have in common.

    >>> tuple(suffix_prefix_edit("najnovijeg", "nov"))
    ('naj', '', 'ijeg', '')
    """
    i, j, size = SequenceMatcher(None, word, lemma, autojunk=False).find_longest_match()
    if size < MIN_STEM:
        return suffix_edit(word, lemma)
    return Edit(word[:i], lemma[:j], word[i + size :], lemma[j + size :])


def train(
    sentences: Sentences, edit_between: Callable[[str, str], Edit]
) -> tuple[list[Edit], Weights]:
    """Return the edits, the commonest first, and the weights that choose among them."""
    tokens = [token for sentence in sentences for token in sentence]
    wanted = [edit_between(token.form.lower(), token.lemma) for token in tokens]
    labels = {edit: label for label, (edit, _) in enumerate(Counter(wanted).most_common())}
    fitting = cache(lambda word: [label for edit, label in labels.items() if edit.fits(word)])
    tagged = map(features, forms(sentences), CrfTagger().tag(forms(sentences)))
    described = [names for sentence in tagged for names in sentence]
    examples = [
        (names, fitting(token.form.lower()), labels[edit])
        for names, token, edit in zip(described, tokens, wanted, strict=True)
    ]
    return list(labels), averaged_perceptron(examples)


def averaged_perceptron(examples: list[tuple[list[str], list[int], int]]) -> Weights:
    """Learn from each token's features, the labels that fit it, and the right one."""
    weights: dict[str, Counter[int]] = defaultdict(Counter)
    timed: dict[str, Counter[int]] = defaultdict(Counter)  # each update times its step
    shuffler, step = random.Random(0), 0
    for _ in range(EPOCHS):
        shuffler.shuffle(examples)
        for names, fitting, right in examples:
            step += 1
            scores = dict.fromkeys(fitting, 0)
            for name in names:
                if row := weights.get(name):
                    for label in row.keys() & scores.keys():
                        scores[label] += row[label]
            scores[right] -= MARGIN
            if (guess := max(scores, key=scores.__getitem__)) != right:
                for name in names:
                    weights[name].update({right: 1, guess: -1})
                    timed[name].update({right: step, guess: -step})
    averaged: Weights = defaultdict(dict)
    for name, row in sorted(weights.items()):
        for label, weight in sorted(row.items()):
            if mean := round(WEIGHT_STEPS * (weight - timed[name][label] / step)):
                averaged[name][label] = mean
    return averaged


def save_classifier(edits: list[Edit], weights: Weights, path: Path) -> None:
    """Store whole-number weights, by feature and then label, as `EditClassifier` reads them."""
    np.savez_compressed(
        path,
        edits=np.array(edits),
        features=np.frombuffer("\n".join(weights).encode(), np.uint8),
        counts=np.array([len(row) for row in weights.values()], np.uint16),
        labels=np.array([label for row in weights.values() for label in row], np.uint16),
        weights=np.array([value for row in weights.values() for value in row.values()], np.int16),
    )


def judge(name: str, sentences: Sentences) -> list[tuple[str, bool]]:
    """Return each word, punctuation apart, and whether the normalizer gives its lemma."""
    lemmas = make_normalizer(name).normalize(forms(sentences))
    return [
        (token.form.lower(), lemma == token.lemma)
        for found, sentence in zip(lemmas, sentences, strict=True)
        for lemma, token in zip(found, sentence, strict=True)
        if token.tag != PUNCTUATION
    ]


def accuracies(name: str, sentences: Sentences, seen: set[str]) -> list[str]:
    """Return the share of right lemmas: of all words, and of those that training lacks."""
    try:
        judged = judge(name, sentences)
    except ResourceError as error:
        print(f"{name} was not run. {error}", file=sys.stderr)
        return ["not run"] * 2
    parts = judged, [(word, right) for word, right in judged if word not in seen]
    return [f"{sum(r for _, r in part) / len(part):.2%} of {len(part):,}" for part in parts]


def main(folder: Path) -> None:
    training = read(folder / "train.conllu")
    with replacing(FUNCTION_WORDS) as path:
        path.write_bytes("".join(f"{word}\n" for word in function_words(training)).encode())
    for model, edit_between in (
        (SUFFIX_MODEL, suffix_edit),
        (SUFFIX_PREFIX_MODEL, suffix_prefix_edit),
    ):
        with replacing(model) as path:
            save_classifier(*train(training, edit_between), path)

    seen = {token.form.lower() for sentence in training for token in sentence}
    development = read(folder / "dev.conllu")
    rows = [[name, *accuracies(name, development, seen)] for name in LEMMATIZERS]
    print(PrintedTable(["normalizer", "all words", "unseen words"], rows))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
