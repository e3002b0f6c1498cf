"""`xnli.hr`: tell the hypothesis that a premise entails from the one that it contradicts."""

import csv

from stsfinegrain.data.corpora.choices import Item, candidates


def build(lines: list[str]) -> list[Item]:
    """Make the task from the lines of the published test file."""
    premises: dict[str, tuple[int, dict[str, str]]] = {}
    for line, row in enumerate(csv.DictReader(lines), 2):
        _, hypotheses = premises.setdefault(row["premise"].strip(), (line, {}))
        hypotheses[row["label"]] = row["hypo"].strip()
    return [
        item
        for premise, (line, by_label) in premises.items()
        for item in candidates(line, premise, by_label["entailment"], [by_label["contradiction"]])
    ]


def source_texts(lines: list[str]) -> list[str]:
    """Return every premise and hypothesis, the neutral ones too."""
    return [row[name].strip() for row in csv.DictReader(lines) for name in ("premise", "hypo")]
