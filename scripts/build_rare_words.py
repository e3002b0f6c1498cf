"""Rebuild the list of real words that would be taken for typos of commoner ones.

Usage: python scripts/build_rare_words.py, with STSFINEGRAIN_DATA.

They are Wiktionary's headwords, and the words that recur in the open texts, which wordfreq's list
lacks: "zevao" is one slip from "pevao".
"""

from build_ekavian import EKAVIAN, IJEKAVIAN, count, words
from scorers import open_sources

from stsfinegrain.io.atomic import write_text
from stsfinegrain.normalizers.wordlist import RARE_WORDS, SHORTEST_TYPO, commonest_spellings

LEAST_USES = 3  # a typo may be made twice


def shortened(word: str) -> set[str]:
    """Two words that are one slip apart have one of these in common."""
    return {word, *(word[:at] + word[at + 1 :] for at in range(len(word)))}


if __name__ == "__main__":
    uses = count(f"{EKAVIAN} {IJEKAVIAN} eltec")
    real = {word for word, n in uses.items() if n >= LEAST_USES}
    real |= {word for entry, _ in open_sources.wiktionary()[0] for word in words(entry)}
    listed = commonest_spellings()
    near = {form for word in listed if len(word) >= SHORTEST_TYPO for form in shortened(word)}
    rare = sorted(word for word in real - listed.keys() if shortened(word) & near)
    write_text(RARE_WORDS, "".join(f"{word}\n" for word in rare))
    print(f"{len(rare):,} words")
