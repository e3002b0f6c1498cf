"""The model-labelled pairs of open texts in `found/`, whose README gives their format."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from scorers.references import digest, part_of, resolve

FOLDER = Path(__file__).with_name("found")
COLUMNS = ("score", "second_score", "conflict", "method", "a", "a_hash", "b", "b_hash")
CONFLICT_LETTERS = {"n": "neg", "o": "opp", "r": "role", "d": "num", "t": "thing"}


class Found(NamedTuple):
    """Two texts and their score. `conflict` is one of `own_pairs.CONFLICTS`, or "" for none."""

    a: str
    b: str
    score: float
    second_score: float | None
    conflict: str
    kind: str
    method: str
    part: str


@cache
def read_found() -> list[Found]:
    """Return every pair, having checked that its texts are those that were labelled."""
    return [pair for path in sorted(FOLDER.glob("*.tsv")) for pair in _read(path)]


def _read(path: Path) -> Iterator[Found]:
    for number, line in enumerate(path.read_text("utf-8").splitlines()[1:], 2):
        score, second, conflict, method, a, a_hash, b, b_hash = line.split("\t")
        texts = resolve(a), resolve(b)
        if [a_hash, b_hash] != list(map(digest, texts)):
            raise SystemExit(f"{path}, line {number}: a source's text is not the one labelled.")
        scores = float(score), float(second) if second else None
        yield Found(*texts, *scores, conflict, path.stem, method, part_of(a, b))


def store_labels(folder: Path) -> None:
    """Add the labels of a folder of sheets, from `labels-N.txt` and any `second-N.txt`."""
    first, second = (
        {int(n): label for path in folder.glob(f"{name}-*.txt") for n, *label in _fields(path)}
        for name in ("labels", "second")
    )
    for number, line in enumerate((folder / "found.tsv").read_text("utf-8").splitlines(), 1):
        kind, method, a, b = line.split("\t")
        score, *letter = first[number]
        if score == "x":
            continue
        again = second.get(number, [""])[0].strip("x")
        conflict = CONFLICT_LETTERS[letter[0]] if letter else ""
        row = score, again, conflict, method, a, digest(resolve(a)), b, digest(resolve(b))
        with (FOLDER / f"{kind}.tsv").open("a", encoding="utf-8") as file:
            file.writelines("\t".join(r) + "\n" for r in ([row] if file.tell() else [COLUMNS, row]))


def _fields(path: Path) -> list[list[str]]:
    return [line.split() for line in path.read_text("utf-8").splitlines() if line.strip()]
