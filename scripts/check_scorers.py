"""Print what scorers give for kinds of pairs whose right score is known.

Usage: python scripts/check_scorers.py SCORER..., with STSFINEGRAIN_DATA.

The open texts are held-out ones. scorers/hard-cases.tsv is model-written, apart from the training
pairs, and serves no design choice.
"""

import random
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scorers.material import is_for_training
from scorers.references import line_at, part_of, source_lines

from stsfinegrain import Scorer, load_corpus
from stsfinegrain.io.rendering import PrintedTable
from stsfinegrain.scoring.finding import find_scorer

HARD_CASES = Path(__file__).with_name("scorers") / "hard-cases.tsv"
HARD_KINDS = {"roles": "swapped roles", "rare word": "a rare word", "amount": "an amount in words"}
SENTENCES = 1, 5, 20, 70  # the last is near the limit of 2,000 tokens
MOST = 100


def held_out(source: str) -> list[str]:
    numbers = range(2, len(source_lines(source)) + 1)
    return [line_at(source, n) for n in numbers if part_of(f"{{{source}:{n}}}") == "dev"]


def passages(source: str, size: int) -> list[str]:
    lines = held_out(source)
    return [" ".join(lines[at : at + size]) for at in range(0, len(lines) - size + 1, size)]


def mistyped(text: str, chance: random.Random) -> str:
    """Swap, replace or drop an inner letter of the longest word."""
    word = max(text.split(), key=len).strip(".,?!")
    at = chance.randrange(1, len(word) - 2)
    slip = chance.choice([word[at + 1] + word[at], "r" + word[at + 1], word[at + 1]])
    return text.replace(word, word[:at] + slip + word[at + 2 :], 1)


def kinds() -> Iterator[tuple[str, str, list[tuple[str, str]]]]:
    """Yield each kind of pair with the score that it should get."""
    chance = random.Random(0)
    words = sorted({w for text in held_out("ntrex.sr") for w in text.split() if w.isalpha()})
    yield "unrelated words", "0", [chance.sample(words, 2) for _ in range(MOST)]
    for size in SENTENCES:
        news = passages("ntrex.sr", size)
        apart = zip(news, news[len(news) // 2 :], strict=False)
        yield f"unrelated news, {size} sentence{'s' * (size > 1)}", "0", [*apart][: len(news) // 2]
    for size in SENTENCES:
        both = zip(passages("ntrex.sr", size), passages("ntrex.hr", size), strict=True)
        yield f"two translations, {size} sentence{'s' * (size > 1)}", "5", list(both)
    dialects = (held_out(f"comtext-legal.sr-{name}") for name in ("ekavian", "ijekavian"))
    yield "ekavian and ijekavian", "5", list(zip(*dialects, strict=True))
    unseen = (text for text in held_out("tatoeba") if not is_for_training(text))
    short = [text for text in unseen if len(max(text.split(), key=len)) > 6]
    yield (
        "one typo in a short text",
        "5",
        [(t, mistyped(t, chance)) for t in short[:: len(short) // MOST]],
    )
    contrasts = load_corpus("contrasts")
    for label, name, right in (1, "paraphrases", "5"), (0, "conflicts", "2 to 3"):
        pairs = [p for p, s in zip(contrasts.texts, contrasts.scores, strict=True) if s == label]
        yield f"contrasts: {name}", right, pairs
    rows = [line.split("\t") for line in HARD_CASES.read_text("utf-8").splitlines()[1:]]
    for kind, name in HARD_KINDS.items():
        own = [row[1:] for row in rows if row[0] == kind]
        yield f"changed: {name}", "2 to 3", [(text, changed) for text, _, changed in own]
        yield "the same texts, reworded", "5", [(text, same) for text, same, _ in own]


def figures(scorer: Scorer, pairs: list[tuple[str, str]]) -> list[str]:
    scores = scorer.score(pairs)
    return [f"{scores.mean():.2f}", f"{np.mean(scores >= 4):.0%}"]


if __name__ == "__main__":
    scorers = {name: find_scorer(name) for name in sys.argv[1:]}
    table = [
        [kind, len(pairs), right, *(x for s in scorers.values() for x in figures(s, pairs))]
        for kind, right, pairs in kinds()
    ]
    columns = [title for name in scorers for title in (f"{name}: mean", "4 or more")]
    print(PrintedTable(["pairs", "n", "right score", *columns], table).render("markdown"))
