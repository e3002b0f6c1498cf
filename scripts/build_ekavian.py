"""Rebuild the table that reads ijekavian words as ekavian ones.

Usage: python scripts/build_ekavian.py, with STSFINEGRAIN_DATA.

A place in a Croatian or Bosnian word is a yat if the word with an e there is far commoner in
Serbian text than the word itself. The table has the shortest contexts that tell such places from
the others, so it also covers inflections that the texts lack. It is tested on COMtext.SR, which
people wrote in both dialects, and from which it learns nothing.
"""

import re
from collections import Counter, defaultdict

from scorers.references import source_lines

from stsfinegrain.io.atomic import write_text
from stsfinegrain.normalizers import dialects
from stsfinegrain.normalizers.folding import fold, strip_diacritics

EKAVIAN = """laws-sr government-programmes-sr exams-wikipedia-sr exams-questions-sr petlja-sr
    parlasent-sr mozilla-support-sr mozilla-apps.sr chromium.sr gnome-help.sr android-settings.sr
    setimes copa.sr ntrex.sr flores.sr common-voice-sr"""
IJEKAVIAN = """hr500k exams-wikipedia-hr exams-questions-hr parlasent-hr parlasent-bs
    mozilla-support-hr mozilla-support-bs mozilla-apps.hr mozilla-apps.bs chromium.hr gnome-help.hr
    android-settings.hr android-settings.bs copa.hr ntrex.hr ntrex.bs flores.hr flores.bs
    common-voice-hr"""


def words(text: str) -> list[str]:
    return re.findall("[a-z]+", strip_diacritics(fold(text)).lower())


def count(sources: str) -> Counter[str]:
    """Fold each distinct chunk once, since the texts have millions."""
    chunks = Counter(
        c for name in sources.split() for line in source_lines(name) for c in line.split()
    )
    counts: Counter[str] = Counter()
    for chunk, n in chunks.items():
        counts.update(dict.fromkeys(words(chunk), n))
    return counts


def examples() -> list[tuple[list[str], bool]]:
    """Return each place's contexts, the shortest first, and whether it is a yat."""
    ekavian, ijekavian = count(EKAVIAN), count(IJEKAVIAN)
    novels = count("eltec")  # some are ijekavian, so they only show that a word with e exists
    larger = ekavian.total() / ijekavian.total()
    found = []
    for word in sorted(ijekavian.keys() | {word for word, n in ekavian.items() if n > 2}):
        for place in dialects.PLACE.finditer(word):
            other = word[: place.start()] + dialects.REFLEXES[place[0]] + word[place.end() :]
            own, its = (
                ekavian[word] + 0.2,
                ekavian[other] + max(0, novels[other] - 3 * novels[word]),
            )
            # The ijekavian texts prefer the word, by far more than the ekavian ones do.
            odds = (ijekavian[word] / (ijekavian[other] + 0.5)) * (its / own)
            is_yat = its > 3 * own and odds > 8 and ijekavian[word] > ijekavian[other] / 2
            is_not = own > 2 and own > its / 3 and own > larger * ijekavian[word] / 6
            if word.endswith("ije") and place.end() == len(word):
                # Most such words are a form of one in -ija or -iji, as kolonije is.
                is_yat &= (
                    4 * sum(ijekavian[word[:-1] + end] for end in "ai") < ijekavian[word] > 10
                    and its > 20 * own
                )
                is_not = not is_yat
            if is_yat or is_not:
                found.append((dialects.contexts(word, place), is_yat))
    return found


def learn(rows: list[tuple[list[str], bool]]) -> dict[str, bool]:
    """Keep a context where its places mostly go against what the shorter ones say."""
    table: dict[str, bool] = {}
    said = [False] * len(rows)
    for size in range(len(rows[0][0])):
        places = defaultdict(list)
        for at, (contexts, _) in enumerate(rows):
            places[contexts[size]].append(at)
        for context, found in places.items():
            share = sum(rows[at][1] for at in found) / len(found)
            is_yat = share > (0.5 if said[found[0]] else 0.8)
            is_supported = len(found) >= 4 - size or not is_yat
            if is_supported and is_yat != said[found[0]]:
                table[context] = is_yat
                for at in found:
                    said[at] = is_yat
    return table


def report() -> None:
    both = zip(
        *(source_lines(f"comtext-legal.sr-{n}") for n in ("ekavian", "ijekavian")), strict=True
    )
    lines = [(words(a), words(b)) for a, b in both]
    pairs = [pair for a, b in lines if len(a) == len(b) for pair in zip(a, b, strict=True)]
    differing = [(a, b) for a, b in pairs if a != b]
    joined = sum(dialects.as_ekavian(a) == dialects.as_ekavian(b) for a, b in differing)
    spoiled = sum(dialects.as_ekavian(a) != a for a, _ in pairs)
    print(f"Of {len(differing):,} words that differ, {joined / len(differing):.1%} become one.")
    print(f"Of {len(pairs):,} ekavian words, {spoiled / len(pairs):.2%} are changed.")


if __name__ == "__main__":
    table = learn(examples())
    write_text(dialects.TABLE, "".join(f"{c}\t{int(yat)}\n" for c, yat in sorted(table.items())))
    report()
