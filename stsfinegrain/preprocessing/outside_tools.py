"""Lemmas and tags that another program made for the same texts."""

from collections.abc import Sequence
from itertools import islice

from stsfinegrain._typing import PathLike
from stsfinegrain.data.conllu import Token, read_conllu
from stsfinegrain.errors import InputError, warn
from stsfinegrain.io.files import read_lines
from stsfinegrain.normalizers.base import form_or_word
from stsfinegrain.normalizers.folding import bare_spelling, fold
from stsfinegrain.preprocessing.analysis import Analysis, Analyzer

_USUAL_SHARE_OF_LEMMAS = 0.8


def with_tag_file(texts: Sequence[Analysis], path: PathLike) -> list[Analysis]:
    """Attach the Java tool's tags: a line for each pair, with a tab between its two sentences."""
    lines = [(number, line) for number, line in read_lines(path) if line.strip()]
    n_pairs = len(texts) // 2
    if len(lines) != n_pairs:
        last = lines[min(n_pairs, len(lines) - 1)][0] if lines else 1
        raise InputError(
            f"{path}, line {last}: the file has tags for {len(lines)} pairs, and the corpus has "
            f"{n_pairs}. Give one line for each pair, in the same order."
        )
    tagged: list[Analysis] = []
    for number, line in lines:
        first, tab, second = line.replace('"', "").partition("\t")  # a spreadsheet's quotes
        if not tab:
            raise InputError(f"{path}, line {number}: put a tab between the two sentences' tags.")
        for which, tags in (("first", first.split()), ("second", second.split())):
            text = texts[len(tagged)]
            if len(tags) != len(text.words):
                raise InputError(
                    f"{path}, line {number}: the {which} sentence has {len(text.words)} tokens but "
                    f"{len(tags)} tags. Give one tag per token, not counting punctuation, "
                    "or omit `tags=` to tag automatically."
                )
            tagged.append(text._replace(tags=tuple(tags)))
    return tagged


def has_lemmas(path: PathLike) -> bool:
    """Tell whether a CoNLL-U file gives any word a lemma, with a warning if many have none."""
    words = (token for tokens in read_conllu(path) for token in tokens if _letters(token.form))
    given = [word.lemma != "_" for word in words]
    if 0 < sum(given) < _USUAL_SHARE_OF_LEMMAS * len(given):
        warn(
            f"{path}: {given.count(False):,} of {len(given):,} words have no lemma, and stay as "
            "they are. To use the file's tags alone, give `normalizer=`."
        )
    return any(given)


def with_conllu(
    texts: Sequence[Analysis], path: PathLike, analyzer: Analyzer, use_lemmas: bool
) -> list[Analysis]:
    """Attach a CoNLL-U file's tags, if it has any, and if asked make its lemmas the tokens."""
    aligned, found = _aligned_tokens(texts, path), []
    has_tags = any(token.tag != "_" for tokens in aligned for token in tokens)
    for text, tokens in zip(texts, aligned, strict=True):
        if use_lemmas:
            lemmas = (fold(token.lemma) for token in tokens)
            text = analyzer.with_forms(text, list(map(form_or_word, lemmas, text.words)))
        found.append(text._replace(tags=tuple(t.tag for t in tokens)) if has_tags else text)
    return found


def _aligned_tokens(texts: Sequence[Analysis], path: PathLike) -> list[list[Token]]:
    """Find each word's token in a CoNLL-U file of these texts, in their order.

    The two are lined up letter by letter, so the tool may have split words and sentences in its
    own way. A word that it cut up takes the tag of its first part, and no lemma.
    """
    letters = ((letter, t) for s in read_conllu(path) for t in s for letter in _letters(t.form))
    aligned = []
    line = 1
    for index, text in enumerate(texts):
        tokens = []
        for word in text.words:
            spelling = _letters(word)
            known = list(islice(letters, len(spelling)))
            line = known[0][1].line if known else line
            if "".join(letter for letter, _ in known) != spelling:
                seen = f"'{known[0][1].form}'" if known else "the file's end"
                raise InputError(
                    f"{path}, line {line}: {seen} where pair {index // 2 + 1} has '{word}'. "
                    "Give the tool each pair's first text and then its second, in corpus order."
                )
            token = known[0][1] if known else Token(word, "_", "_", line)
            tokens.append(token if _letters(token.form) == spelling else token._replace(lemma="_"))
        aligned.append(tokens)
    if extra := next(letters, None):
        raise InputError(
            f"{path}, line {extra[1].line}: '{extra[1].form}' comes after the corpus's last text. "
            "Give the tool this corpus alone."
        )
    return aligned


def _letters(word: str) -> str:
    return "".join(filter(str.isalnum, bare_spelling(word)))
