"""The scale that an annotator scores on, and what each score means."""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

from stsfinegrain._typing import PathLike
from stsfinegrain.errors import InputError, warn
from stsfinegrain.io.files import read_lines

_SCALE = re.compile(r"([0-9])\s*[-–]\s*([0-9])")
# A digit that is no part of a number, a time or a range, with any bullet and separator.
_NUMBERED = re.compile(r"([-*•(]?)\s*([0-9])(?![-–.,:]?[0-9])(\s*(?:[:.),;]|[-–—=]+>?|\s))(.*)")
# What follows a score, and never a digit that begins a sentence: `2-godišnje`, `2 - 2 od 3`.
_DEFINES = re.compile(
    r":\s|\s*\t|(\s*(:|=|-+>)|\s+[-–—])(?![-–—=>\s]*[0-9])|[-–—]+\s*[A-ZČĆĐŠŽЂ-Я][^\W\d_]"
)

_MEANINGS = (  # of the scores from 0 to 5
    (
        "Tekstovi govore o sasvim različitim stvarima.",
        "The texts are about entirely different things.",
    ),
    (
        "Tema je srodna, ali tekstovi govore o različitim događajima.",
        "The topic is related, but the texts tell of different events.",
    ),
    (
        "Glavna poruka je različita, ali su neke pojedinosti zajedničke.",
        "The main point differs, but some details are shared.",
    ),
    (
        "Glavna poruka je slična, ali se važan podatak razlikuje ili nedostaje.",
        "The main point is alike, but an important fact differs or is missing.",
    ),
    (
        "Poruka je ista, a razlikuju se samo sporedne pojedinosti.",
        "The message is the same, and only minor details differ.",
    ),
    (
        "Tekstovi znače isto, ma kojim rečima to bilo rečeno.",
        "The texts mean the same, whatever words they use.",
    ),
)


class Guidelines(NamedTuple):
    """Each score's meaning as lines of text, and `notes` that hold for all scores."""

    scale: range
    meanings: dict[int, tuple[str, ...]]
    notes: str = ""


def parse_scale(text: str) -> range:
    """Read a scale of one-digit scores, which is all that STSAnno's files can hold.

    >>> list(parse_scale("1-4"))
    [1, 2, 3, 4]
    """
    match = _SCALE.fullmatch(text.strip())
    if not match or match[1] >= match[2]:
        raise InputError(
            f"`scale=` is '{text}'. Give the lowest and highest score, one digit each, as in 0-4."
        )
    return range(int(match[1]), int(match[2]) + 1)


def default_guidelines(scale: range) -> Guidelines:
    """Describe, in Serbian and English, each of five or six scores, or else the scale's ends."""
    described = _MEANINGS if len(scale) in (5, 6) else _MEANINGS[:1]
    return Guidelines(scale, dict(zip(scale, described, strict=False)) | {scale[-1]: _MEANINGS[-1]})


def read_guidelines(path: PathLike, scale: range) -> Guidelines:
    """Read a team's own text: a line such as `3: …` describes a score, and the rest are notes."""
    lines = dict(read_lines(path))
    definitions = _find_definitions(lines, scale)
    meanings: dict[int, tuple[str, ...]] = {}
    notes = []
    for number, line in lines.items():
        match = definitions.get(number)
        if match and (score := int(match[2])) in scale:
            parts = [part.strip() for part in match[4].split("\t") if part.strip()]
            meanings[score] = (*meanings.get(score, ()), *parts)
            continue
        notes.append(line)
        if match:
            problem = (
                f"{path}, line {number}: the score {score} is not on the scale "
                f"{scale[0]}-{scale[-1]}. Correct it, or give your scale with `scale=`."
            )
            if not match[1] and match[3][-1] in ":\t":  # any other form may be meant as a note
                raise InputError(problem)
            warn(problem)
    guidelines = Guidelines(scale, meanings, "\n".join(notes).strip())
    if not meanings and not guidelines.notes:
        raise InputError(f"{path} is empty. Write the guidelines in it, or omit `guidelines=`.")
    if not meanings:
        warn(
            f"{path} describes no score, so the buttons show only digits. "
            f"Give each score a line such as '{scale[-1]}: Isto značenje'."
        )
    return guidelines


def _find_definitions(lines: dict[int, str], scale: range) -> dict[int, re.Match[str]]:
    """A line that may be prose defines a score only where lines of its form make up the scale."""
    numbered = {n: m for n, line in lines.items() if (m := _NUMBERED.fullmatch(line.strip()))}
    certain = {n: m for n, m in numbered.items() if _DEFINES.match(m.string, m.end(2))}
    forms: defaultdict[str, dict[int, re.Match[str]]] = defaultdict(dict)
    for number, match in numbered.items():
        forms[match[1] + match[3].strip()][number] = match
    for form in forms.values():
        counts = Counter(int(match[2]) for match in form.values())
        is_scale = counts.keys() == set(scale) and len(set(counts.values())) == 1
        if is_scale and certain.keys() <= form.keys():
            return form
    return certain
