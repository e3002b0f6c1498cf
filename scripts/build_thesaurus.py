"""Rebuild the bundled thesaurus, and print how many of SETimes.SR's commonest lemmas it has.

    python scripts/build_thesaurus.py FOLDER

FOLDER holds SETimes.SR's train.conllu. The thesaurus links two common words, in ekavian spelling,
where Wiktionary lists one under the other or the Croatian WordNet has both in one synset. A word's
synonyms come in order of how often they are so listed, and then of frequency.
"""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

from stsfinegrain.data.bundled_resources import bundled_vectors
from stsfinegrain.data.conllu import read_conllu
from stsfinegrain.io.atomic import write_text
from stsfinegrain.normalizers.dialects import as_ekavian
from stsfinegrain.normalizers.folding import strip_diacritics
from stsfinegrain.normalizers.wordlist import THESAURUS, respell
from stsfinegrain.senses.benchmarks import CROATIAN_WORDNET, read_synsets
from stsfinegrain.senses.wiktionary import WIKTIONARY, read_synonyms

CONTENT_TAGS = ("Nc", "Vm", "Ag")
LEMMAS = 1000


def ekavian(word: str) -> str:
    plain = strip_diacritics(word)
    return word if as_ekavian(plain) == plain else respell(as_ekavian(plain))


def listed_pairs() -> Iterator[tuple[str, str]]:
    """Yield each listing of two synonyms, but none of a name: the wordnet capitalizes those."""
    synsets = read_synsets(CROATIAN_WORDNET.fetch())
    lemmas = {lemma for members in synsets.values() for lemma in members}
    names = {lemma.lower() for lemma in lemmas} - lemmas
    for members in synsets.values():
        yield from combinations(filter(str.islower, members), 2)
    for word, synonyms in read_synonyms(WIKTIONARY.fetch()).items():
        yield from ((word, other) for other in synonyms if names.isdisjoint((word, other)))


def main(folder: Path) -> None:
    rank = bundled_vectors().index  # by frequency; a rarer word has no vector to be clustered by
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for pair in listed_pairs():
        a, b = map(ekavian, pair)
        if a != b and all(len(word) > 1 and word in rank for word in (a, b)):
            votes[a][b] += 1
            votes[b][a] += 1
    lines = (
        " ".join([word, *sorted(found, key=lambda other: (-found[other], rank[other]))]) + "\n"
        for word, found in sorted(votes.items())
    )
    write_text(THESAURUS, "".join(lines))

    tokens = (token for sentence in read_conllu(folder / "train.conllu") for token in sentence)
    lemmas = Counter(token.lemma for token in tokens if token.tag.startswith(CONTENT_TAGS))
    known = sum(lemma in votes for lemma, _ in lemmas.most_common(LEMMAS))
    print(f"{len(votes):,} words, with {known} of the {LEMMAS:,} commonest content lemmas")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
