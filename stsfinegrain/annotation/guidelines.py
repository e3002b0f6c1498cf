"""The scale that an annotator scores on, and what each score means."""

import hashlib
import re
import warnings
from dataclasses import dataclass
from functools import cached_property

from stsfinegrain._typing import PathLike
from stsfinegrain.errors import InputError, StsWarning
from stsfinegrain.io.textfiles import read_lines

_SCALE = re.compile(r"([0-9])\s*[-–]\s*([0-9])")
_MEANING = re.compile(r"([0-9])\s*[:\t](.*)")
# Typed in other ways, with or without a bullet. A range such as "1-2 words" is no score.
_LOOSE_MEANING = re.compile(r"(?:[-*•]\s*)?([0-9])\s*(?:[:\t]|[-–—=]+>?(?!\s*[0-9]\b))(.*)")
_LIST_ITEM = re.compile(r"\(?([0-9])(?:[.),;](?![0-9])|\s)(.*)")

_UNRELATED = (
    "Tekstovi govore o sasvim različitim stvarima.",
    "The texts are about entirely different things.",
)
_SAME_TOPIC = (
    "Tema je srodna, ali tekstovi govore o različitim događajima.",
    "The topic is related, but the texts tell of different events.",
)
_SOME_DETAILS = (
    "Glavna poruka je različita, ali su neke pojedinosti zajedničke.",
    "The main point differs, but some details are shared.",
)
_IMPORTANT_GAP = (
    "Glavna poruka je slična, ali se važan podatak razlikuje ili nedostaje.",
    "The main point is alike, but an important fact differs or is missing.",
)
_MINOR_GAP = (
    "Poruka je ista, a razlikuju se samo sporedne pojedinosti.",
    "The message is the same, and only minor details differ.",
)
_SAME = (
    "Tekstovi znače isto, ma kojim rečima to bilo rečeno.",
    "The texts mean the same, whatever words they use.",
)
_LADDERS = {
    6: (_UNRELATED, _SAME_TOPIC, _SOME_DETAILS, _IMPORTANT_GAP, _MINOR_GAP, _SAME),
    5: (_UNRELATED, _SAME_TOPIC, _SOME_DETAILS, _IMPORTANT_GAP, _SAME),
}


@dataclass(frozen=True)
class Guidelines:
    """Each score's meaning as lines of text, and `notes` that hold for all scores."""

    scale: range
    meanings: dict[int, tuple[str, ...]]
    notes: str = ""

    @cached_property
    def digest(self) -> str:
        """Identify the scale and its text, so that a page can tell when it shows others."""
        content = list(self.scale), sorted(self.meanings.items()), self.notes
        return hashlib.sha256(ascii(content).encode()).hexdigest()[:32]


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
    if ladder := _LADDERS.get(len(scale)):
        return Guidelines(scale, dict(zip(scale, ladder, strict=True)))
    return Guidelines(scale, {scale[0]: _UNRELATED, scale[-1]: _SAME})


def read_guidelines(path: PathLike, scale: range) -> Guidelines:
    """Read a team's own text: a line such as `3: …` describes a score, and the rest are notes."""
    lines = list(read_lines(path))
    pattern = _meaning_pattern([line.strip() for _, line in lines], scale)
    meanings: dict[int, tuple[str, ...]] = {}
    notes = []
    for number, line in lines:
        match = pattern.fullmatch(line.strip())
        if match and (score := int(match[1])) in scale:
            parts = [part.strip() for part in match[2].split("\t") if part.strip()]
            meanings[score] = (*meanings.get(score, ()), *parts)
            continue
        notes.append(line)
        if match:
            problem = (
                f"{path}, line {number}: the score {score} is not on the scale "
                f"{scale[0]}-{scale[-1]}. Correct it, or give your scale with `scale=`."
            )
            if _MEANING.fullmatch(line.strip()):  # any other form may be meant as a note
                raise InputError(problem)
            warnings.warn(problem, StsWarning, stacklevel=2)
    guidelines = Guidelines(scale, meanings, "\n".join(notes).strip())
    if not meanings and not guidelines.notes:
        raise InputError(f"{path} is empty. Write the guidelines in it, or omit `guidelines=`.")
    if not meanings:
        warnings.warn(
            f"{path} describes no score, so the buttons show only digits. "
            f"Give each score a line such as '{scale[-1]}: Isto značenje'.",
            StsWarning,
            stacklevel=2,
        )
    return guidelines


def _meaning_pattern(lines: list[str], scale: range) -> re.Pattern[str]:
    """A numbered list may be instructions, so it describes the scores only if it is the scale."""
    if any(map(_LOOSE_MEANING.fullmatch, lines)):
        return _LOOSE_MEANING
    numbers = {int(item[1]) for item in map(_LIST_ITEM.fullmatch, lines) if item}
    return _LIST_ITEM if numbers == set(scale) else _LOOSE_MEANING
