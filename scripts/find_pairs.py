"""Find pairs of open texts that are worth labelling, all along the scale and at every length.

Usage: python scripts/find_pairs.py FOLDER [--seed N] [--store], with STSFINEGRAIN_DATA.

It writes `found.tsv` (kind of text, method, and the two texts as references), and numbered sheets
with the texts themselves, to be labelled as scripts/scorers/found/README.md says. Pairs that are
labelled already are left out. With --store, it adds the folder's labels to scripts/scorers/found.
"""

import argparse
import random
import re
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import chain, islice, pairwise, zip_longest
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scorers import open_sources
from scorers.found_pairs import read_found, store_labels
from scorers.overlap import is_tested, letters
from scorers.own_pairs import Labelled
from scorers.references import line_at, resolve, source_lines
from scorers.substitutes import Substitutes
from sklearn.feature_extraction.text import TfidfVectorizer

from stsfinegrain import Scorer
from stsfinegrain.normalizers.folding import bare_spelling

NTREX = "ntrex.sr ntrex.sr-Cyrl ntrex.bs ntrex.hr"
FLORES = "flores.sr flores.bs flores.hr"
# Each kind of text has its sources, a source being the versions of one text, Serbian first.
# Then come the numbers of pairs that each method is to find.
KINDS = {
    "news": (
        [NTREX, "setimes", "hr500k"],
        "spelling 2600 meaning 900 nearby 500 translated 350 cut 450 both_cut 700 spliced 900 "
        "extended 300 phrase 700 reworded 300 mistyped 60 passages 330",
    ),
    "everyday": (
        ["tatoeba", "copa.sr copa.hr", "common-voice-sr"],
        "spelling 2700 meaning 1500 translated 1100 reworded 450 mistyped 120 nearby 100",
    ),
    "encyclopedia": (
        [FLORES, "exams-wikipedia-sr", "exams-wikipedia-hr"],
        "spelling 750 meaning 400 translated 200 cut 120 both_cut 150 spliced 200 phrase 250 "
        "reworded 100 passages 90",
    ),
    "law": (
        ["laws-sr", "bylaws-sr", "government-programmes-sr",
         "comtext-legal.sr-ekavian comtext-legal.sr-ijekavian"],
        "spelling 700 meaning 200 nearby 100 translated 120 spliced 60 phrase 80 passages 110",
    ),
    "teaching": (
        ["petlja-sr", "exams-parallel.sr exams-parallel.hr", "exams-questions-sr"],
        "spelling 600 meaning 250 nearby 250 translated 100 phrase 60 mistyped 30 passages 90",
    ),
    "parliament": (
        ["parlasent-sr", "parlasent-hr", "parlasent-bs"],
        "spelling 250 meaning 250 cut 50 spliced 60 reworded 60",
    ),
    "help": (
        ["gnome-help.sr gnome-help.hr", "mozilla-www.sr mozilla-www.bs mozilla-www.hr",
         "mozilla-support-sr", "mozilla-support-hr"],
        "spelling 600 meaning 400 nearby 200 translated 400 both_cut 80 spliced 80 phrase 120 "
        "passages 130",
    ),
    "interface": (
        ["mozilla-apps.sr mozilla-apps.bs mozilla-apps.hr", "chromium.sr chromium.hr",
         "android-settings.sr android-settings.bs android-settings.hr"],
        "spelling 800 meaning 500 translated 600 mistyped 60",
    ),
    "commands": (
        ["home-assistant-sr-Latn", "home-assistant-sr", "home-assistant-hr"],
        "spelling 200 meaning 200 nearby 200 unrelated 100",
    ),
    "novels": (["eltec"], "spelling 200 meaning 200 nearby 60 reworded 80 passages 50"),
    "words": (
        ["synonyms.word synonyms.other", "definitions.word definitions.text"],
        "spelling 300 meaning 350 translated 600 unrelated 100 mistyped 30",
    ),
}  # fmt: skip
_MOST_LINES, _MOST_ENCODED = 12_000, 7000  # of one source, and of one kind
_LONGEST = 330  # characters of a line
_BANDS = (0.12, 0.25, 0.35, 0.45, 0.58, 0.72, 0.97)  # of the cosine between two spellings
_CLAUSE_END = re.compile(r"[,;:] | [-–] | (?=(?:i|a|ali|jer|da|kako|dok|koj\w+|nakon|zbog) )")
_PAIRS_PER_SHEET = 200
_chance = random.Random()

Found = tuple[str, str] | None


class Line(NamedTuple):
    source: str
    number: int

    @property
    def text(self) -> str:
        return line_at(*self)

    def part(self, start: int = 0, end: int | None = None) -> str:
        end = len(self.text) if end is None else end
        span = "" if (start, end) == (0, len(self.text)) else f":{start}:{end}"
        return f"{{{self.source}:{self.number}{span}}}" if start < end else ""

    def clauses(self) -> list[tuple[int, int]]:
        starts = [0, *(m.end() for m in _CLAUSE_END.finditer(self.text)), len(self.text)]
        return list(pairwise(starts))

    def run_of_clauses(self) -> str:
        clauses = self.clauses()
        first, last = sorted(_chance.choices(range(len(clauses)), k=2))
        first, last = _chance.choice([(0, last), (first, len(clauses) - 1), (first, last)])
        start, end = clauses[first][0], clauses[last][1]
        return self.part(start, len(self.text[:end].rstrip(",;:-– "))) if end - start > 25 else ""


class Pool:
    """The lines of one kind of text, each as a list of its versions. A method finds one pair."""

    def __init__(self, sources: list[str], substitutes: Substitutes) -> None:
        self.substitutes = substitutes
        self.by_source = [_versions(names.split()) for names in sources]
        self.units = list(chain(*self.by_source))
        self.parallel = [[u for u in units if len(u) > 1] for units in self.by_source]

    def any(self) -> list[Line]:
        return _chance.choice(_chance.choice(self.by_source))

    def two_versions(self) -> list[Line]:
        """Return two translations of one line if the pool has any, or else one line twice."""
        if parallel := [units for units in self.parallel if units]:
            return _chance.sample(_chance.choice(_chance.choice(parallel)), 2)
        return self.any()[:1] * 2

    def spelling(self) -> Found:
        low, high = _chance.choice(list(pairwise(_BANDS)))
        for _ in range(6):
            unit = self.any()
            if near := [other for other, cosine in self._nearest(unit) if low <= cosine < high]:
                return _either(unit), _either(near[0])
        return None

    def meaning(self) -> Found:
        units, vectors = self._encoded
        at = max(_chance.sample(range(len(units)), 2), key=lambda i: self._closeness[i])
        near = np.argsort(-vectors @ vectors[at])[_chance.choice([1, 1, 1, 2, 4])]
        return _either(units[at]), _either(units[near])

    def nearby(self) -> Found:
        line = self.any()[0]
        other = line._replace(number=max(1, line.number - _chance.choice([1, 1, 1, 2, 3])))
        return (line.part(), other.part()) if len(other.text) < _LONGEST else None

    def unrelated(self) -> Found:
        return _either(self.any()), _either(self.any())

    def translated(self) -> Found:
        """Prefer the translations that share the fewest words."""
        tried = [self.two_versions() for _ in range(2)]
        a, b = min(tried, key=lambda two: _shared_words(*(line.text for line in two)))
        return a.part(), b.part()

    def cut(self) -> Found:
        a, b = self.two_versions()
        return a.part(), b.run_of_clauses()

    def both_cut(self) -> Found:
        a, b = self.two_versions()
        return a.run_of_clauses(), b.run_of_clauses()

    def spliced(self) -> Found:
        """Give a line's first or last clauses to a similar line: one speaker, another claim."""
        a, b = self.two_versions()
        near = self._nearest([a])[:6]
        other = _chance.choice(_chance.choice(near)[0]) if near else b
        first, second = _chance.sample([b, other], 2)
        if min(len(first.clauses()), len(second.clauses())) < 2 or other == b:
            return None
        end, start = (_chance.choice(line.clauses()[1:])[0] for line in (first, second))
        return a.part(), first.part(0, end) + second.part(start)

    def extended(self) -> Found:
        a, b = self.two_versions()
        more = b._replace(number=max(1, b.number - 1))
        return a.part(), f"{more.part()} {b.run_of_clauses()}".strip()

    def phrase(self) -> Found:
        """Pair a line with a few words of its translation, or of a similar line."""
        a, b = self.two_versions()
        if _chance.random() < 0.55 and (near := self._nearest([a])):
            b = _chance.choice(near[:4])[0][0]
        start, end = _chance.choice(b.clauses())
        words = list(re.finditer(r"\w[^\s,.;:]*", b.text[start:end]))[: _chance.randint(2, 8)]
        while words and len(words[-1][0]) < 4:
            words.pop()
        return (a.part(), b.part(start, start + words[-1].end())) if words else None

    def reworded(self) -> Found:
        table = _chance.choice([self.substitutes.synonyms] * 2 + [self.substitutes.similar])
        return self._with_word(lambda word: table.get(word, ()))

    def mistyped(self) -> Found:
        def slips(word: str) -> list[str]:
            at = _chance.randrange(1, len(word) - 1) if len(word) > 4 else 0
            swapped = word[:at] + word[at + 1 : at + 2] + word[at] + word[at + 2 :]
            other = word[:at] + _chance.choice("aeiorstnm") + word[at + 1 :]
            return [swapped, other, word[:at] + word[at + 1 :]] if at else []

        return self._with_word(slips)

    def passages(self) -> Found:
        """Pair runs of lines: the same, overlapping, following, similar or unrelated."""
        a, b = self.two_versions() if _chance.random() < 0.5 else self.any()[:1] * 2
        size = _chance.choice([2, 2, 3, 3, 4, 4, 6, 8, 12, 20])
        how = _chance.choice(["same", "shifted", "shifted", "similar", "similar", "other"])
        if how == "shifted":
            b = b._replace(number=b.number + _chance.randint(1, size + 1))
        elif how != "same":
            near = self._nearest([a]) if how == "similar" else []
            b = near[0][0][0] if near else self.any()[0]
        sizes = size, _chance.choice([size, size, size, max(1, size // 2), size + 1])
        if any(line.number + size >= len(source_lines(line.source)) for line in (a, b)):
            return None
        first, second = (
            f"{{{line.source}:{line.number}-{line.number + n - 1}}}"
            for line, n in zip((a, b), sizes, strict=True)
        )
        return (first, second) if len(resolve(first) + resolve(second)) < 6000 else None

    def _with_word(self, options: Callable[[str], list[str]]) -> Found:
        a, b = self.two_versions() if _chance.random() < 0.3 else self.any()[:1] * 2
        found = [(m, new) for m in re.finditer(r"\b[a-zčćšžđ]+\b", b.text) for new in options(m[0])]
        if not found:
            return None
        word, new = _chance.choice(found)
        return a.part(), b.part(0, word.start()) + new + b.part(word.end())

    def _nearest(self, unit: list[Line]) -> list[tuple[list[Line], float]]:
        vectorizer, columns = self._spellings
        cosines = (vectorizer.transform([unit[0].text]) @ columns).toarray()[0]
        best = sorted(np.argpartition(-cosines, 12)[:12], key=lambda at: -cosines[at])
        return [(self.units[at], cosines[at]) for at in best if unit[0] not in self.units[at]]

    @cached_property
    def _spellings(self):
        vectorizer = TfidfVectorizer(
            analyzer="char_wb", ngram_range=(4, 4), preprocessor=bare_spelling, sublinear_tf=True
        )
        return vectorizer, vectorizer.fit_transform(u[0].text for u in self.units).T.tocsr()

    @cached_property
    def _encoded(self) -> tuple[list[list[Line]], np.ndarray]:
        units = list({u[0]: u for u in (self.any() for _ in range(_MOST_ENCODED))}.values())
        return units, Scorer.default().embed([unit[0].text for unit in units])

    @cached_property
    def _closeness(self) -> np.ndarray:
        vectors = self._encoded[1]
        return np.partition(vectors @ vectors.T, -2)[:, -2]


def _versions(sources: list[str]) -> list[list[Line]]:
    """Return a source's lines, or the first of several runs of them if it is large."""
    count = len(source_lines(sources[0]))
    starts = _chance.sample(range(0, count, 40), min(-(-count // 40), _MOST_LINES // 40))
    numbers = sorted(n + 1 for start in starts for n in range(start, min(start + 40, count)))
    groups = [[Line(source, n) for source in sources] for n in numbers]
    if sources == ["tatoeba"]:
        groups = _tatoeba()
    distinct = (
        {letters(line.text): line for line in reversed(group) if 0 < len(line.text) < _LONGEST}
        for group in groups
    )
    units = (sorted(lines.values(), key=lambda line: sources.index(line[0])) for lines in distinct)
    return [unit for unit in units if unit and not is_tested(*(line.text for line in unit))]


def _tatoeba() -> list[list[Line]]:
    """Group the translations of each English sentence that the benchmark's file lacks."""
    tested = set(map(str.strip, open_sources.lines("tatoeba/tatoeba-test-v2021-08-07.eng")))
    groups: dict[str, list[Line]] = {}
    for number, line in enumerate(open_sources.lines("training/tatoeba-srp-eng.txt"), 1):
        groups.setdefault(line.split("\t")[0], []).append(Line("tatoeba", number))
    return [group for english, group in groups.items() if english not in tested]


def _either(unit: list[Line]) -> str:
    """Often take a translation, or else only the same meaning would come in two dialects."""
    is_entry = unit[0].source.endswith(".word")
    return (
        unit[0] if _chance.random() < (0.85 if is_entry else 0.5) else _chance.choice(unit)
    ).part()


def _shared_words(a: str, b: str) -> float:
    first, second = ({word[:4] for word in bare_spelling(text).split()} for text in (a, b))
    return len(first & second) / len(first | second)


def new_pairs(method: Callable[[], Found], known: set[frozenset[str]]) -> Iterator[tuple[str, str]]:
    """Yield a method's pairs of two different texts, until it seldom finds a new one."""
    misses = 0
    while misses < 300:
        found = method() or ("", "")
        texts = [resolve(template) for template in found]
        key = frozenset(map(letters, texts))
        misses += 1
        if len(key) == 2 and all(key) and key not in known and not is_tested(*texts):
            known.add(key)
            misses = 0
            yield found


def main(folder: Path, seed: int) -> None:
    _chance.seed(seed)
    substitutes = Substitutes([Labelled(*p, 5, "para") for p in open_sources.wiktionary()[1]])
    known = {frozenset(map(letters, pair[:2])) for pair in read_found()}
    rows = []
    for kind, (sources, plan) in KINDS.items():
        pool, words = Pool(sources, substitutes), plan.split()
        for method, count in zip(words[::2], map(int, words[1::2]), strict=True):
            pairs = list(islice(new_pairs(getattr(pool, method), known), count))
            rows += [(kind, method, *_chance.sample(pair, 2)) for pair in pairs]
            print(f"{kind}, {method}: {len(pairs)} of {count}", flush=True)
    _chance.shuffle(rows)  # so that no labeller's habits fall on one kind
    folder.mkdir(exist_ok=True)
    (folder / "found.tsv").write_text("".join("\t".join(row) + "\n" for row in rows), "utf-8")
    lines = (f"{n}\t{resolve(a)}\t{resolve(b)}\n" for n, (*_, a, b) in enumerate(rows, 1))
    for number, sheet in enumerate(zip_longest(*[lines] * _PAIRS_PER_SHEET, fillvalue="")):
        (folder / f"sheet-{number:03}.txt").write_text("".join(sheet), "utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--store", action="store_true")
    options = parser.parse_args()
    store_labels(options.folder) if options.store else main(options.folder, options.seed)
