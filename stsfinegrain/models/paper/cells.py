"""What the matcher needs of a pair that no weight and no gold score can change."""

from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from stsfinegrain.optimization.compiling import inlined, kernel
from stsfinegrain.preprocessing.pairs import Pair, Sentence


class Cells(NamedTuple):
    """A pair's tokens by position. Each row and column make a cell.

    The rows are the shorter sentence's tokens that the longer lacks, and the columns the reverse.
    Each of `shared_short` goes with its first occurrence in the longer sentence, `shared_long`.
    """

    short: Sentence
    long: Sentence
    shared_short: np.ndarray
    shared_long: np.ndarray
    rows: np.ndarray
    columns: np.ndarray

    @classmethod
    def of(cls, pair: Pair) -> "Cells":
        """Split a pair's tokens. At equal length, the second sentence counts as the shorter."""
        short, long = (pair.a, pair.b) if len(pair.a) < len(pair.b) else (pair.b, pair.a)
        a, b = short.tokens, long.tokens
        first_in_b = {token: j for j, token in reversed(list(enumerate(b)))}
        in_a = set(a)
        shared = [i for i, token in enumerate(a) if token in first_in_b]
        rows = [i for i, token in enumerate(a) if token not in first_in_b]
        columns = [j for j, token in enumerate(b) if token not in in_a]
        positions = (shared, [first_in_b[a[i]] for i in shared], rows, columns)
        return cls(short, long, *(np.array(part, np.int32) for part in positions))

    @property
    def size(self) -> int:
        """The number of cells."""
        return len(self.rows) * len(self.columns)

    def pick(self, attribute: str) -> tuple[np.ndarray, ...]:
        """Return the `classes` or `rarities` at each of the four kinds of position."""
        short, long = getattr(self.short, attribute), getattr(self.long, attribute)
        return (
            short[self.shared_short],
            long[self.shared_long],
            short[self.rows],
            long[self.columns],
        )

    def similarities(self) -> tuple[np.ndarray, np.ndarray]:
        """Return how alike each row's token is to each column's, by spelling and by meaning."""
        a, b = self.short.tokens, self.long.tokens
        words = [a[i] for i in self.rows.tolist()], [b[j] for j in self.columns.tolist()]
        vectors = self.short.vectors[self.rows], self.long.vectors[self.columns]
        return string_similarities(*words), _cosines(*vectors)


def mixed(string: Any, semantic: Any, string_weight: float) -> Any:
    """Return s · Str + (1 - s) · Sem, with s in tenths."""
    return string_weight / 10 * string + (10 - string_weight) / 10 * semantic


def frequency_factor(first: Any, second: Any) -> Any:
    """Return TF = 2^(t·t - 1), from two words' rarities."""
    return np.exp2(first * second - 1)


def string_similarities(first: list[str], second: list[str]) -> np.ndarray:
    """Return (L² + P² + C²) / (3 · length · length) for each two words.

    L, P and C are the lengths of the longest common subsequence, prefix and substring.

    >>> string_similarities(["kiša"], ["kiše", "sneg"]).tolist()
    [[0.5625, 0.0]]
    """
    return _string_similarities(*_letters(first), *_letters(second))


def _letters(words: list[str]) -> tuple[np.ndarray, np.ndarray]:
    codes = np.frombuffer("".join(words).encode("utf-32-le", "surrogatepass"), np.uint32)
    return codes, np.array([0, *accumulate(map(len, words))])


@kernel()
def _string_similarities(
    a: np.ndarray, a_starts: np.ndarray, b: np.ndarray, b_starts: np.ndarray
) -> np.ndarray:
    found = np.empty((len(a_starts) - 1, len(b_starts) - 1))
    work = np.empty((2, len(b)), np.int32)
    for i in range(found.shape[0]):
        x = a[a_starts[i] : a_starts[i + 1]]
        for j in range(found.shape[1]):
            y = b[b_starts[j] : b_starts[j + 1]]
            prefix = 0
            while prefix < len(x) and prefix < len(y) and x[prefix] == y[prefix]:
                prefix += 1

            # One row of each dynamic programme: subsequences in work[0], substrings in work[1].
            for k in range(len(y)):
                work[0, k] = work[1, k] = 0
            subsequence = substring = 0
            for letter in x:
                subsequence = diagonal = run = 0
                for k in range(len(y)):
                    same = letter == y[k]
                    above, run_above = work[0, k], work[1, k]
                    subsequence = max(diagonal + same, max(above, subsequence))
                    work[0, k], work[1, k] = subsequence, (run + 1) * same
                    substring = max(substring, (run + 1) * same)
                    diagonal, run = above, run_above
            found[i, j] = (subsequence**2 + prefix**2 + substring**2) / (3 * len(x) * len(y))
    return found


# Not a matrix product, whose last digit can depend on a row's position and so break a tie.
@kernel(fastmath={"reassoc"})
def _cosines(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    found = np.zeros((len(a), len(b)))
    b_squares = np.empty(len(b))
    for j in range(len(b)):
        b_squares[j] = _dot(b[j], b[j])
    for i in range(len(a)):
        a_square = _dot(a[i], a[i])
        for j in range(len(b)):
            if a_square > 0 and b_squares[j] > 0:
                found[i, j] = _dot(a[i], b[j]) / np.sqrt(a_square * b_squares[j])
    return found


@inlined
def _dot(x: np.ndarray, y: np.ndarray) -> float:
    total = 0.0
    for k in range(len(x)):
        total += np.float64(x[k]) * np.float64(y[k])
    return total
