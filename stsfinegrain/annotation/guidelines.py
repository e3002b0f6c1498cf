"""The scale that an annotator scores on, and what each score means."""

import re
from dataclasses import dataclass

from stsfinegrain.data.atomic import PathLike
from stsfinegrain.data.textfiles import read_lines
from stsfinegrain.errors import InputError

_SCALE = re.compile(r"([0-9])\s*[-–]\s*([0-9])")
_MEANING = re.compile(r"([0-9])\s*[:\t](.*)")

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


def parse_scale(text: str) -> range:
    """Read a scale of one-digit scores, which is all that STSAnno's files can hold.

    >>> list(parse_scale("1-4"))
    [1, 2, 3, 4]
    """
    match = _SCALE.fullmatch(text.strip())
    if not match or match[1] >= match[2]:
        raise InputError(
            f"--scale is '{text}'. Give the lowest and highest score, one digit each, as in 0-4."
        )
    return range(int(match[1]), int(match[2]) + 1)


def default_guidelines(scale: range) -> Guidelines:
    """Describe, in Serbian and English, each of five or six scores, or else the scale's ends."""
    if ladder := _LADDERS.get(len(scale)):
        return Guidelines(scale, dict(zip(scale, ladder, strict=True)))
    return Guidelines(scale, {scale[0]: _UNRELATED, scale[-1]: _SAME})


def read_guidelines(path: PathLike, scale: range) -> Guidelines:
    """Read a team's own text: a line such as `3: …` describes a score, and the rest are notes."""
    meanings: dict[int, tuple[str, ...]] = {}
    notes = []
    for number, line in read_lines(path):
        if not (match := _MEANING.fullmatch(line.strip())):
            notes.append(line)
            continue
        score = int(match[1])
        if score not in scale:
            raise InputError(
                f"{path}, line {number}: the score {score} is not on the scale "
                f"{scale[0]}-{scale[-1]}. Correct it, or give your scale with --scale."
            )
        parts = [part.strip() for part in match[2].split("\t") if part.strip()]
        meanings[score] = (*meanings.get(score, ()), *parts)
    guidelines = Guidelines(scale, meanings, "\n".join(notes).strip())
    if not guidelines.meanings and not guidelines.notes:
        raise InputError(f"{path} is empty. Write the guidelines in it, or omit --guidelines.")
    return guidelines
