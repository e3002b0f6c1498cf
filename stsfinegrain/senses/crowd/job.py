"""A crowd job: its rules, every target's sorting, and every worker's record."""

import random
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

from msgspec import Struct, field
from msgspec.structs import asdict

from stsfinegrain.errors import InputError
from stsfinegrain.io.rendering import PrintedTable
from stsfinegrain.senses.crowd.sorting import Sorting
from stsfinegrain.senses.crowd.votes import Answer, Record
from stsfinegrain.senses.wordsets import headword, paraphrases_of

# Concrete nouns with one sense each, which are seldom a paraphrase of anything.
BOGUS_WORDS = {
    "sr": "žirafa krastavac kišobran trombon pingvin šargarepa termometar viljuška ananas jastuk",
    "en": "giraffe cucumber umbrella trombone penguin broccoli thermometer spatula mango pillow",
}


class Job(Struct, forbid_unknown_fields=True):
    """A round closes at `workers` accepted answers, and the share `agreement` of them decides."""

    bogus_words: list[str]
    workers: int = 6
    agreement: str = "0.6"  # text, since a float would round it
    authors_rule: bool = False
    seed: int = 0
    targets: dict[str, Sorting] = field(default_factory=dict)
    records: dict[str, Record] = field(default_factory=dict)

    def __post_init__(self) -> None:
        try:
            is_valid = self.workers > 0 and 0 < self.quorum <= self.workers
        except (ValueError, ZeroDivisionError):
            is_valid = False
        if not is_valid:
            raise InputError(
                f"{self.workers} workers cannot have an agreement of '{self.agreement}'. "
                "Give 1 or more workers, and a share above 0 and up to 1, such as 0.6 or 2/3."
            )

    @property
    def quorum(self) -> Fraction:
        """The least number of votes that is agreement, unrounded."""
        return self.workers * Fraction(self.agreement)

    @property
    def n_done(self) -> int:
        """The number of targets whose queue is empty."""
        return sum(sorting.phase == "done" for sorting in self.targets.values())

    def add_targets(self, sets: Mapping[str, Sequence[str]]) -> None:
        """Queue each target's paraphrases, and open its first round."""
        for target, words in sets.items():
            self.targets[target] = Sorting(paraphrases_of(target, words))
            self._plant_bogus_word(target)

    def receive(self, answer: Answer) -> str:
        """Take one answer, and return its fate: accepted, ignored, repeated, late or blank.

        The last three change nothing, so a file can safely be given twice.
        """
        if answer == Answer("", answer.target, answer.round):
            return "blank"
        sorting = self._sorting_for(answer)
        if answer.round < sorting.round:
            return "late"
        if earlier := sorting.answer_of(answer.worker):
            if earlier == answer:
                return "repeated"
            raise InputError(
                f"'{answer.worker}' has given this round another answer, which stands. "
                "Leave this one out."
            )
        sorting.check(answer)
        if not self._judge_worker(answer, sorting):
            sorting.ignored.append(answer)
            return "ignored"
        sorting.accepted.append(answer)
        if len(sorting.accepted) >= self.workers:
            sorting.close_round(self.quorum)
            self._plant_bogus_word(answer.target)
        return "accepted"

    def summary(self) -> dict[str, Any]:
        """Return each target's progress and each worker's record, as plain values."""
        return {
            "targets": {target: sorting.summary() for target, sorting in self.targets.items()},
            "workers": {
                name: asdict(record) | {"trusted": self._trusts(record)}
                for name, record in self.records.items()
            },
        }

    def table(self) -> PrintedTable:
        """Return a row of counts for each target."""
        columns = ["target", "phase", "round", "answers", "queued", "clusters", "discarded"]
        rows = []
        for name, s in self.targets.items():
            counts = len(s.accepted), len(s.queue), len(s.clusters), len(s.discarded)
            rows.append([name, s.phase, s.open_round, *counts])
        notes = [f"A round closes at {self.workers} accepted answers."]
        if ignored := [name for name, record in self.records.items() if not self._trusts(record)]:
            notes.append(f"Ignored for failing the bogus words: {', '.join(ignored)}.")
        return PrintedTable(columns, rows, notes=notes)

    def _trusts(self, record: Record) -> bool:
        return record.is_trusted(authors_rule=self.authors_rule)

    def _sorting_for(self, answer: Answer) -> Sorting:
        if not answer.worker.strip():
            raise InputError("the worker has no name. Fill in 'worker'.")
        if answer.target not in self.targets:
            raise InputError(f"'{answer.target}' is no target of this job. Copy it from the batch.")
        sorting = self.targets[answer.target]
        last_round = sorting.round - (sorting.phase == "done")
        if not 1 <= answer.round <= last_round:
            raise InputError(
                f"'{answer.target}' has had no round {answer.round}; its latest is {last_round}. "
                "Copy the round from the batch."
            )
        return sorting

    def _judge_worker(self, answer: Answer, sorting: Sorting) -> bool:
        record = self.records.setdefault(answer.worker, Record())
        if not sorting.merging:
            has_passed = answer.sets_apart(sorting.bogus)
            record.passed += has_passed
            record.failed += not has_passed
        return self._trusts(record)

    def _plant_bogus_word(self, target: str) -> None:
        sorting = self.targets[target]
        own = {headword(target)}.union(sorting.queue, sorting.discarded, *sorting.clusters)
        choices = [word for word in self.bogus_words if word not in own]
        if not choices:
            raise InputError(f"No bogus word is unrelated to '{target}'. Give --bogus-words.")
        sorting.bogus = random.Random(f"{self.seed} {target} {sorting.round}").choice(choices)
