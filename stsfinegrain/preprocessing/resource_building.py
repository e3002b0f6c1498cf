"""Word counts and word vectors from raw text of any size, streamed a line at a time."""

import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import chain, groupby
from pathlib import Path
from typing import IO, Any, NamedTuple

from stsfinegrain._typing import PathLike, Progress
from stsfinegrain.data.frequencies import Frequencies
from stsfinegrain.data.texts import open_table
from stsfinegrain.errors import InputError, import_extra, warn
from stsfinegrain.io.atomic import refuse_overwriting, replacing, withheld
from stsfinegrain.io.cells import MAX_TOKEN_CHARACTERS
from stsfinegrain.io.files import batched
from stsfinegrain.io.tables import check_output, named_format
from stsfinegrain.preprocessing.analysis import Analyzer, stream_tokens
from stsfinegrain.preprocessing.preprocessor import Preprocessor

_BATCH = 100  # of lines, or of the runs between spaces
_MAX_CHUNKS = 1_000_000  # 100 to 200 MB
_LONGEST_SENTENCE = 10_000  # gensim ignores the rest of a longer one


class Size(NamedTuple):
    """How many words a resource lists, and how many tokens of text it was made from."""

    words: int
    tokens: int


def count_frequencies(
    paths: Sequence[PathLike],
    output: PathLike,
    preprocessor: Preprocessor,
    *,
    progress: Progress = lambda done, total: None,
    **reading: Any,
) -> Size:
    """Write how often each token occurs. Memory follows the vocabulary, not the text.

    `reading` goes to `open_table`: a table's `column`, `sheet` and `header`.
    """
    with _writing(output, paths) as temporary:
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
    progress: Progress = lambda done, total: None,
    **reading: Any,
) -> Size:
    """Write skip-gram vectors in word2vec's format, which is binary for a name with `.bin`.

    The defaults are the paper's. The text is prepared once, into a scratch file beside the output.
    Only with one job is the result the same each time.
    """
    from joblib import effective_n_jobs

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
        _writing(output, paths) as temporary,
        tempfile.TemporaryFile("w+", encoding="utf-8", newline="\n", dir=temporary.parent) as file,
    ):
        counts: Counter[str] = Counter()
        for batch in _batches(preprocessor.tokenize(_texts(paths, reading)), progress):
            counts.update(chain.from_iterable(batch))
            parts = (part for sentence in batch for part in batched(sentence, _LONGEST_SENTENCE))
            file.writelines("\t".join(part) + "\n" for part in parts)
        tokens = counts.total()
        if max(counts.values(), default=0) < min_count:
            raise InputError(
                f"{_listed(paths)}: no word occurs {min_count} times in {tokens:,} tokens. "
                "Give more text, or lower `min_count=`."
            )
        model.build_vocab_from_freq(counts)
        del counts
        sentences = _Sentences(file, progress, done=tokens, total=tokens * (1 + epochs))
        model.train(sentences, total_words=tokens, epochs=epochs)
        if sentences.failure:
            raise sentences.failure
        is_binary = ".bin" in map(str.lower, Path(output).suffixes)
        model.wv.save_word2vec_format(str(temporary), binary=is_binary)
    return Size(len(model.wv), tokens)


def count_tokens(analyzer: Analyzer, texts: Iterable[str], progress: Progress) -> Counter[str]:
    """Count the tokens of `stream_tokens`. It halves the time to count the runs between spaces."""
    counts: Counter[str] = Counter()
    if analyzer.negation or analyzer.needs_context:
        for batch in _batches(stream_tokens(analyzer, texts), progress):
            counts.update(chain.from_iterable(batch))
        return counts

    chunks: Counter[str] = Counter()
    for batch in chain(_batches(map(str.split, texts), progress), [[]]):
        chunks.update(chain.from_iterable(batch))
        if len(chunks) > _MAX_CHUNKS or not batch:  # the empty batch comes last
            # Runs that are equally frequent are analysed as one text.
            for count, group in groupby(sorted(chunks, key=chunks.__getitem__), chunks.__getitem__):
                joined = map(" ".join, batched(group, _BATCH))
                for token in chain.from_iterable(analyzer.tokens(joined)):
                    counts[token] += count
            chunks.clear()
    return counts


def _writing(output: PathLike, paths: Sequence[PathLike]) -> AbstractContextManager[Path]:
    """Open the output before the text is read, so that a bad path costs nothing."""
    refuse_overwriting(output, paths)
    check_output(output)
    if named_format(output) not in (None, "tsv"):
        raise InputError(f"{output}: this is written as plain text. Choose a suffix such as .txt.")
    return replacing(output, withheld(*paths))


@dataclass
class _Sentences:
    """Prepared sentences in a scratch file, which gensim reads once an epoch."""

    file: IO[str]
    progress: Progress
    done: int
    total: int
    failure: Exception | None = None

    def __iter__(self) -> Iterator[list[str]]:
        try:
            self.file.seek(0)
            for batch in batched((line[:-1].split("\t") for line in self.file), _BATCH):
                yield from batch
                self.done += sum(map(len, batch))
                self.progress(self.done, self.total)
        except Exception as error:  # gensim reads in a thread, and would wait for it for ever
            self.failure = error


def _batches(lines: Iterable[Sequence[str]], progress: Progress) -> Iterator[list[Sequence[str]]]:
    done = 0
    for batch in batched(lines, _BATCH):
        yield batch
        progress(done := done + sum(map(len, batch)), None)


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
            warn(
                f"{path}: tokens of more than {MAX_TOKEN_CHARACTERS:,} characters are left out: "
                f"{left_out:,}, the first on {first.removeprefix(f'{path}, ')}."
            )


def _listed(paths: Sequence[PathLike]) -> str:
    return ", ".join(map(str, paths))
