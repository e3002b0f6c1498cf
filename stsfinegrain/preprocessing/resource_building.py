"""Word counts and word vectors from raw text of any size, streamed a line at a time."""

import tempfile
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from stsfinegrain._typing import PathLike, Progress
from stsfinegrain.data.frequencies import Frequencies
from stsfinegrain.data.texts import open_table
from stsfinegrain.errors import InputError, StsWarning, import_extra
from stsfinegrain.io.atomic import refuse_overwriting, replacing, withheld
from stsfinegrain.io.cells import MAX_TOKEN_CHARACTERS
from stsfinegrain.io.tables import check_output, named_format
from stsfinegrain.preprocessing.analysis import count_tokens
from stsfinegrain.preprocessing.preprocessor import Preprocessor

Tokens = TypeVar("Tokens", bound=Sequence[str])

_TOKENS_BETWEEN_REPORTS = 50_000
_LONGEST_SENTENCE = 10_000  # gensim ignores the rest of a longer one


class Size(NamedTuple):
    """How many words a resource lists, and how many tokens of text it was made from."""

    words: int
    tokens: int


def _silent(done: int, total: int | None) -> None:
    """Report no progress."""


def count_frequencies(
    paths: Sequence[PathLike],
    output: PathLike,
    preprocessor: Preprocessor,
    *,
    progress: Progress = _silent,
    **reading: Any,
) -> Size:
    """Write how often each token occurs. Memory follows the vocabulary, not the text.

    `reading` goes to `open_table`: a table's `column`, `sheet` and `header`.
    """
    _check_output(output, paths)
    with replacing(output, withheld(*paths)) as temporary:  # first: a bad path costs nothing
        counts = count_tokens(preprocessor._resources().analyzer, _texts(paths, reading), progress)
        if counts.total() < 2:
            raise InputError(f"{_listed(paths)}: fewer than two words. Give a file of text.")
        Frequencies(dict(counts)).save(temporary)
    return Size(len(counts), counts.total())


def train_vectors(
    paths: Sequence[PathLike],
    output: PathLike,
    preprocessor: Preprocessor,
    *,
    dimensions: int = 100,
    window: int = 10,
    min_count: int = 5,
    epochs: int = 5,
    seed: int = 1,
    jobs: int = -1,
    progress: Progress = _silent,
    **reading: Any,
) -> Size:
    """Write skip-gram vectors in word2vec's format, which is binary for a name with `.bin`.

    The defaults are the paper's. The text is prepared once, into a scratch file beside the output.
    Only with one job is the result the same each time.
    """
    from joblib import effective_n_jobs

    _check_output(output, paths)
    if jobs == 0:
        raise InputError("There cannot be 0 jobs. Give their number, or -1 for one on each core.")
    model = import_extra("gensim.models", "vectors").Word2Vec(
        sg=1,
        vector_size=dimensions,
        window=window,
        min_count=min_count,
        seed=seed,
        workers=effective_n_jobs(jobs),
    )
    with (
        replacing(output, withheld(*paths)) as temporary,
        _Sentences(temporary.parent) as sentences,
    ):
        counts = _count(sentences.record(preprocessor.tokenize(_texts(paths, reading))), progress)
        tokens = counts.total()
        if max(counts.values(), default=0) < min_count:
            raise InputError(
                f"{_listed(paths)}: no word occurs {min_count} times in {tokens:,} tokens. "
                "Give more text, or lower `min_count=`."
            )
        model.build_vocab_from_freq(counts)
        del counts
        sentences.progress = lambda done, _: progress(tokens + done, tokens * (1 + epochs))
        model.train(sentences, total_words=tokens, epochs=epochs)
        if sentences.failure:
            raise sentences.failure
        is_binary = ".bin" in map(str.lower, Path(output).suffixes)
        model.wv.save_word2vec_format(str(temporary), binary=is_binary)
    return Size(len(model.wv), tokens)


def _check_output(output: PathLike, paths: Sequence[PathLike]) -> None:
    refuse_overwriting(output, paths)
    check_output(output)
    if named_format(output) not in (None, "tsv"):
        raise InputError(f"{output}: this is written as plain text. Choose a suffix such as .txt.")


class _Sentences:
    """Prepared sentences in a nameless file, which gensim reads once an epoch."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._done = 0
        self.progress: Progress = _silent
        self.failure: Exception | None = None

    def __enter__(self) -> "_Sentences":
        self._file = tempfile.TemporaryFile("w+", encoding="utf-8", newline="\n", dir=self._folder)
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def record(self, sentences: Iterable[Sequence[str]]) -> Iterator[Sequence[str]]:
        """Store the sentences as they pass through."""
        for tokens in sentences:
            for start in range(0, len(tokens), _LONGEST_SENTENCE):
                self._file.write("\t".join(tokens[start : start + _LONGEST_SENTENCE]) + "\n")
            yield tokens

    def __iter__(self) -> Iterator[list[str]]:
        try:
            self._file.seek(0)
            sentences = (line[:-1].split("\t") for line in self._file)
            for tokens in _reported(sentences, self.progress, self._done):
                self._done += len(tokens)
                yield tokens
        except Exception as error:  # gensim reads in a thread, and would wait for it for ever
            self.failure = error


def _count(sentences: Iterable[Sequence[str]], progress: Progress) -> Counter[str]:
    return Counter(chain.from_iterable(_reported(sentences, progress)))


def _reported(sentences: Iterable[Tokens], progress: Progress, done: int = 0) -> Iterator[Tokens]:
    reported = done
    for tokens in sentences:
        yield tokens
        done += len(tokens)
        if done - reported >= _TOKENS_BETWEEN_REPORTS:
            progress(reported := done, None)
    progress(done, None)


def _texts(paths: Sequence[PathLike], reading: dict[str, Any]) -> Iterator[str]:
    """Stream the texts. Overlong tokens, as on the web, are left out, not refused hours in."""
    for path in paths:
        left_out, first = 0, ""
        for row in open_table(path, guess=False, **reading).rows:
            line = row.text
            if len(line) > MAX_TOKEN_CHARACTERS:
                pieces = line.split()
                kept = [piece for piece in pieces if len(piece) <= MAX_TOKEN_CHARACTERS]
                if len(kept) < len(pieces):
                    left_out, first = left_out + len(pieces) - len(kept), first or row.where
                    line = " ".join(kept)
            yield line
        if left_out:
            warnings.warn(
                f"{path}: tokens of more than {MAX_TOKEN_CHARACTERS:,} characters are left out: "
                f"{left_out:,}, the first on {first.removeprefix(f'{path}, ')}.",
                StsWarning,
                stacklevel=2,
            )


def _listed(paths: Sequence[PathLike]) -> str:
    return ", ".join(map(str, paths))
