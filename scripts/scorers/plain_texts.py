"""The unlabelled texts from which the encoder learns its teachers' vectors."""

import random
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from scorers import material, open_sources
from scorers.edits import Editor
from scorers.references import line_at, part_of, source_lines
from stsfinegrain.normalizers.wordlist import rank

# The most lines of each source. Everyday text is scarce, so all of it is taken.
_SOURCES = {
    **dict.fromkeys(["common-voice-sr", "common-voice-hr", "copa.sr", "copa.hr"], 6000),
    **dict.fromkeys(["home-assistant-sr", "home-assistant-sr-Latn", "home-assistant-hr"], 500),
    **dict.fromkeys(["ntrex.sr", "ntrex.sr-Cyrl", "ntrex.hr", "flores.sr", "flores.hr"], 2000),
    **dict.fromkeys(["mozilla-apps.sr", "chromium.sr", "android-settings.sr"], 2500),
    **dict.fromkeys(["gnome-help.sr", "mozilla-support-sr", "mozilla-www.sr", "petlja-sr"], 1200),
    **dict.fromkeys(["laws-sr", "government-programmes-sr"], 1000),
    **dict.fromkeys(["exams-questions-sr", "parlasent-sr", "parlasent-hr"], 2500),
    **{"setimes": 4000, "hr500k": 13_000, "exams-wikipedia-sr": 16_000, "definitions.text": 9000},
}
_ENGLISH = {"ntrex": "training/ntrex/newstest2019-src.eng.txt"}
_ENGLISH["flores"] = "training/flores/eng_Latn.devtest"
_WITH_ENGLISH = ("copa", "mozilla-apps", "chromium", "android-settings", "gnome-help")
_LONGEST, _LONGEST_SHORT = 260, 80  # characters
_LONGEST_REPEATED = 40  # pieces
_NOVELS, _VARIED, _SHARE_VARIED = 20_000, 30_000, 0.4


class Plain(NamedTuple):
    """A text, and its English original if it has one. The program makes up the `varied` ones."""

    text: str
    source: str
    english: str = ""

    def passes(self, pieces: int) -> int:
        """Return how often the encoder learns it: short and everyday texts most."""
        if pieces > _LONGEST_REPEATED or self.source == "varied":
            return 1
        return 3 if self.source in ("tatoeba", "copa") else 2


def plain_texts() -> list[Plain]:
    """Return distinct texts, among them those of the labelled pairs, and none that is held out."""
    chance = random.Random(0)
    found = [
        Plain(text, "tatoeba", english)
        for english, group in open_sources.tatoeba().items()
        for text in group
    ]
    for source, most in _SOURCES.items():
        lines = [line for line in _lines(source) if 0 < len(line.text) <= _LONGEST]
        found += chance.sample(lines, min(most, len(lines)))
    found += [Plain(text, "labelled") for text in material.texts("train") if len(text) < 400]
    short = [line.text for line in found if 20 < len(line.text) < _LONGEST_SHORT]
    short = list(filter(material.is_for_training, short))
    editor = Editor(material.substitutes(), chance)
    for text in chance.sample(short, _VARIED):
        found.append(Plain(" ".join(editor.varied(tuple(text.split()), _SHARE_VARIED)), "varied"))
    # A novel's sentence is taken if today's word list has all its words.
    modern = [text for text in open_sources.novels() if _is_modern(text)]
    found += [Plain(text, "novels") for text in chance.sample(modern, _NOVELS)]
    synonyms = chain.from_iterable(material.synonyms())
    found += [Plain(word, "words") for word in chain(material.substitutes().words, synonyms)]
    distinct = {line.text: line for line in reversed(found)}
    kept = [line for line in distinct.values() if material.is_for_training(line.text)]
    return chance.sample(kept, len(kept))


def _lines(source: str) -> Iterator[Plain]:
    name = source.partition(".")[0]
    english = open_sources.lines(_ENGLISH[name]) if name in _ENGLISH else None
    english = source_lines(f"{name}.en") if name in _WITH_ENGLISH else english
    for n in range(1, len(source_lines(source)) + 1):
        if part_of(f"{{{source}:{n}}}") == "train":
            yield Plain(line_at(source, n), name, english[n - 1] if english else "")


def _is_modern(text: str) -> bool:
    words = (word.strip('.,!?;:…„“"').lower() for word in text.split())
    return 20 < len(text) < _LONGEST_SHORT and all(rank(word) < float("inf") for word in words)
