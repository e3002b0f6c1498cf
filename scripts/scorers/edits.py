"""Rule-made edits of a tokenized text, each with the score that such a change usually gets."""

import random
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from scorers.substitutes import Substitutes

Text = tuple[str, ...]

_NEGATED = {
    "je": "nije", "su": "nisu", "sam": "nisam", "si": "nisi", "smo": "nismo", "ste": "niste",
    "će": "neće", "ću": "neću", "ćeš": "nećeš", "ćemo": "nećemo", "ćete": "nećete",
    "ima": "nema", "imam": "nemam", "imaju": "nemaju", "imamo": "nemamo", "imate": "nemate",
    "sa": "bez", "uvek": "nikad", "svi": "niko",
}  # fmt: skip
_TOGGLED = _NEGATED | {negative: positive for positive, negative in _NEGATED.items()}
_VERB_ENDINGS = ("uje", "aju", "am", "im", "amo", "imo", "ite", "ate", "aš", "iš", "že", "ju")
_NUMBER_WORDS = {
    2: "dva", 3: "tri", 4: "četiri", 5: "pet", 6: "šest", 7: "sedam", 8: "osam", 9: "devet",
    10: "deset", 12: "dvanaest", 15: "petnaest", 20: "dvadeset", 30: "trideset", 50: "pedeset",
    1000: "hiljadu",
}  # fmt: skip
_PREPOSITIONS = {"u", "na", "za", "od", "do", "iz", "sa", "o", "zbog", "posle"}
_JOINING = {",", "i", "ili", "ni"}
_PHRASE_STARTS = _PREPOSITIONS | _JOINING | {"a", "ali", "jer", "da", "dok", "koji", "koja", "koje"}
_SHORT, _LONG = 7, 35  # tokens
_COST_OF_ALL = 3.0  # of cutting, in points of the score


class Editor:
    """Each edit returns the changed text, or None where it does not apply."""

    def __init__(self, substitutes: Substitutes, chance: random.Random) -> None:
        self._words, self._chance = substitutes, chance
        # The edit, how often it is tried, its kind, and its score in a short text and a long one.
        self._edits: list[tuple[Callable[[Text], Text | None], float, str, float, float]] = [
            (self._synonyms, 6, "para", 4.5, 4.7),
            (self._move, 2, "same", 4.7, 4.7),
            (self._typo, 0.5, "same", 4.7, 4.9),
            (self._cut, 2, "part", 4.4, 4.8),
            (self._similar, 1, "x", 2.6, 4.0),
            (self._other_thing, 2, "thing", 2.2, 3.8),
            (self._any_word, 1, "thing", 2.2, 3.9),
            (self._number, 3, "num", 2.6, 3.5),
            (self._swap, 5, "role", 2.0, 3.4),
            (self._opposite, 5, "opp", 1.9, 3.3),
            (self._negation, 2, "neg", 1.8, 3.0),
        ]

    def edit(self, text: Text) -> tuple[Text, float, str] | None:
        """Make one edit at random, and return the result with its score and kind."""
        tried = self._chance.choices(self._edits, [row[1] for row in self._edits], k=6)
        for edit, _, kind, *scores in tried:
            if (edited := edit(text)) and edited != text:
                score = float(np.interp(len(text), (_SHORT, _LONG), scores))
                if kind == "part":
                    score -= _COST_OF_ALL * (1 - len("".join(edited)) / len("".join(text)))
                return edited, score, kind
        return None

    def varied(self, text: Text, share: float) -> Text:
        """Swap a share of the words for listed ones of the same ending, mostly common ones."""

        def other(word: str) -> str:
            words = self._words.by_ending.get(word[-2:]) if len(word) > 3 else None
            if not words or self._chance.random() > share:
                return word
            return words[int(self._chance.random() ** 2 * len(words))]

        return tuple(map(other, text))

    def _replace(self, text: Text, options: Callable[[str], list[str] | None]) -> Text | None:
        places = [(at, found) for at, word in enumerate(text) if (found := options(word.lower()))]
        if not places:
            return None
        at, found = self._chance.choice(places)
        return (*text[:at], *_cased(self._chance.choice(found), text[at]).split(), *text[at + 1 :])

    def _similar(self, text: Text) -> Text | None:
        return self._replace(text, self._words.similar.get)

    def _synonyms(self, text: Text) -> Text | None:
        edited = None
        for _ in range(self._chance.randint(1, 3)):
            edited = self._replace(edited or text, self._words.synonyms.get) or edited
        return edited

    def _opposite(self, text: Text) -> Text | None:
        return self._replace(text, self._words.opposites.get)

    def _other_thing(self, text: Text) -> Text | None:
        return self._replace(text, self._words.others.get)

    def _any_word(self, text: Text) -> Text | None:
        return self._replace(
            text, lambda word: len(word) > 3 and self._words.by_ending.get(word[-2:])
        )

    def _negation(self, text: Text) -> Text | None:
        if "ne" in text:
            return tuple(word for word in text if word != "ne")

        def toggled(word: str) -> list[str] | None:
            if word in _TOGGLED:
                return [_TOGGLED[word]]
            return [f"ne {word}"] if len(word) > 3 and word.endswith(_VERB_ENDINGS) else None

        return self._replace(text, toggled)

    def _number(self, text: Text) -> Text | None:
        def others(word: str) -> list[str] | None:
            if word in _NUMBER_WORDS.values():
                return [*_NUMBER_WORDS.values()]
            if not (digits := word.rstrip(".")).isdecimal():
                return None
            n, dot = int(digits), word[len(digits) :]
            return [f"{m}{dot}" for m in (n + 1, abs(n - 2), 2 * n, n // 2, 10 * n, -n)]

        return self._replace(text, others)

    def _swap(self, text: Text) -> Text | None:
        """Exchange two names or two words of like form, each taking the other's ending."""
        names = [at for at, word in enumerate(text) if word.istitle() and len(word) > 2]
        after = [at + 1 for at, word in enumerate(text[:-1]) if word in _PREPOSITIONS]
        places = self._chance.choice([names, names + after, [*names, *after, len(text) - 1]])
        for _ in range(4 if len(places) > 1 else 0):
            i, j = sorted(self._chance.sample(places, 2))
            first, second = text[i].lower(), text[j].lower()
            new_i, new_j = (
                self._words.in_form_of(second, first),
                self._words.in_form_of(first, second),
            )
            if set(text[i + 1 : j]) - _JOINING and new_i and new_j and new_i != first:
                middle = text[i + 1 : j]
                return (
                    *text[:i],
                    _cased(new_i, text[j]),
                    *middle,
                    _cased(new_j, text[i]),
                    *text[j + 1 :],
                )
        return None

    def _move(self, text: Text) -> Text | None:
        """Bring a closing prepositional phrase to the front."""
        *rest, last = _phrases(text)
        return last + sum(rest, ()) if rest and last[0] in _PREPOSITIONS and len(last) > 1 else None

    def _cut(self, text: Text) -> Text | None:
        phrases = _phrases(text)
        if len(phrases) < 2:
            return None
        start = self._chance.randrange(1, len(phrases))
        end = self._chance.choice([start + 1, len(phrases)])
        return sum(phrases[:start] + phrases[end:], ()) if len(phrases[start]) > 1 else None

    def _typo(self, text: Text) -> Text | None:
        def slips(word: str) -> list[str] | None:
            at = len(word) // 2
            return [word[:at] + word[at + 1 :]] if word.isalpha() and len(word) > 6 else None

        return self._replace(text, slips)


def _phrases(text: Text) -> list[Text]:
    starts = [0, *(at for at, word in enumerate(text) if at and word in _PHRASE_STARTS), len(text)]
    return [text[i:j] for i, j in pairwise(starts)]


def _cased(word: str, like: str) -> str:
    return word.capitalize() if like[:1].isupper() else word
