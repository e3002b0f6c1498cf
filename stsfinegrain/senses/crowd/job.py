"""A crowd job: each target's way from a queue of paraphrases to agreed clusters, round by round."""

import random
import re
import secrets
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from fractions import Fraction
from typing import Any

from msgspec import Struct, field
from msgspec.structs import asdict

from stsfinegrain.errors import InputError
from stsfinegrain.io.rendering import PrintedTable
from stsfinegrain.normalizers.folding import bare_spelling, transliterate
from stsfinegrain.senses.crowd.votes import Answer, Record, agreed, merged_clusters, new_clusters
from stsfinegrain.senses.wordsets import headword, paraphrases_of

# Concrete nouns with one sense each, which are seldom a paraphrase of anything.
BOGUS_WORDS = {
    "sr": "žirafa krastavac kišobran trombon pingvin šargarepa termometar viljuška ananas jastuk",
    "en": "giraffe cucumber umbrella trombone penguin broccoli thermometer spatula mango pillow",
}
_ALPHABET = "абвгдђежзијклљмнњопрстћуфхцчџш"
_TO_CYRILLIC = {transliterate(letter): letter for letter in _ALPHABET + _ALPHABET.upper()}
_MAX_NAME_LENGTH = 60
_BATCH_SIZE = 10
_ROUNDS_BETWEEN_MERGES = 3
_MAX_UNDECIDED_ROUNDS = 5


class Sorting(Struct, forbid_unknown_fields=True):
    """A target's state. `round` counts merge rounds too, and `sorted_rounds` does not."""

    queue: list[str]
    clusters: list[list[str]] = field(default_factory=list)
    discarded: list[str] = field(default_factory=list)
    undecided: dict[str, int] = field(default_factory=dict)
    round: int = 1
    sorted_rounds: int = 0
    merging: bool = False
    bogus: str = ""
    accepted: list[Answer] = field(default_factory=list)
    ignored: list[Answer] = field(default_factory=list)

    @property
    def phase(self) -> str:
        """`sort`, `merge` or `done`."""
        if not self.queue:
            return "done"
        return "merge" if self.merging else "sort"

    @property
    def open_round(self) -> int | None:
        """The round that takes answers, if there is one."""
        return self.round if self.queue else None

    def answer_of(self, worker: str) -> Answer | None:
        """Return the worker's answer to the open round, accepted or not."""
        return next((a for a in self.accepted + self.ignored if a.worker == worker), None)

    def shown_words(self) -> list[str]:
        """Return the batch with the bogus word among it, in an order that does not betray it."""
        words = [*self.queue[:_BATCH_SIZE], self.bogus]
        random.Random(" ".join(words)).shuffle(words)
        return words

    def task(self) -> dict[str, Any]:
        """Return what workers see in this round, with the fields that they are to fill."""
        clusters = {str(number): words for number, words in enumerate(self.clusters, 1)}
        shown = {"round": self.round, "phase": self.phase, "clusters": clusters}
        if self.merging:
            return shown | {"worker": "", "merge": []}
        blanks = {"worker": "", "existing": {}, "new": [], "trash": []}
        return shown | {"words": self.shown_words()} | blanks

    def check(self, answer: Answer) -> None:
        """Refuse an answer that does not fit this round's task."""
        named = {*answer.existing, *(str(number) for group in answer.merge for number in group)}
        if unknown := named - self.task()["clusters"].keys():
            raise InputError(f"there is no cluster {min(unknown)}. Use the numbers in the batch.")
        placed = answer.binned().union(answer.trash)
        if placed if self.merging else answer.merge:
            fields = "merge" if self.merging else "existing, new and trash"
            raise InputError(f"round {self.round} is a {self.phase} round. Fill only {fields}.")
        if self.merging:
            return
        shown = set(self.shown_words())
        if unexpected := placed - shown:
            raise InputError(f"'{min(unexpected)}' is not in the batch. Spell it as it is there.")
        if forgotten := shown - placed:
            raise InputError(f"'{min(forgotten)}' is not sorted. Put it in existing, new or trash.")
        if both := answer.binned().intersection(answer.trash):
            raise InputError(f"'{min(both)}' is both in the trash and in a cluster. Choose one.")

    def close_round(self, quorum: Fraction) -> None:
        """Apply what the accepted answers agree on, and move to the next round."""
        if self.merging:
            self.clusters = merged_clusters(self.clusters, self.accepted, quorum)
            self.merging = False
        else:
            self._sort_batch(quorum)
            self.sorted_rounds += 1
            is_due = self.sorted_rounds % _ROUNDS_BETWEEN_MERGES == 0
            self.merging = is_due and len(self.clusters) > 1
        self.round += 1
        self.accepted, self.ignored = [], []

    def _sort_batch(self, quorum: Fraction) -> None:
        batch, self.queue = self.queue[:_BATCH_SIZE], self.queue[_BATCH_SIZE:]
        for number, cluster in enumerate(self.clusters, 1):
            ballots = (answer.existing.get(str(number), []) for answer in self.accepted)
            cluster += sorted(agreed(ballots, quorum) - {self.bogus})
        bins = [[set(words) - {self.bogus} for words in answer.new] for answer in self.accepted]
        self.clusters += new_clusters(bins, quorum)

        placed = set().union(*self.clusters)
        trashed = agreed((answer.trash for answer in self.accepted), quorum)
        for word in batch:
            rounds = self.undecided.pop(word, 0) + 1
            if word in placed:
                continue
            if word in trashed:
                self.discarded.append(word)
            elif rounds == _MAX_UNDECIDED_ROUNDS:
                self.clusters.append([word])
            else:
                self.undecided[word] = rounds
                self.queue.append(word)


class Job(Struct, forbid_unknown_fields=True):
    """A round closes at `workers` accepted answers, and the share `agreement` of them decides."""

    bogus_words: list[str]
    workers: int = 6
    agreement: str = "0.6"  # text, since a float would round it
    authors_rule: bool = False
    seed: int = 0
    id: str = field(default_factory=lambda: secrets.token_hex(8))  # browsers keep drafts by it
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

    def missing(self, target: str) -> int:
        """Count the accepted answers that a target's open round still needs."""
        sorting = self.targets[target]
        return self.workers - len(sorting.accepted) if sorting.open_round else 0

    def waiting_for(self, target: str, invited: Collection[str] = ()) -> str:
        """Say what a target's open round still needs, and from which of the `invited`."""
        if not (missing := self.missing(target)):
            return "nothing"
        text = f"{missing} more {'answer' if missing == 1 else 'answers'}"
        due = [name for name in invited if not self.targets[target].answer_of(name)]
        if invited and len(due) < missing:
            return f"{text}, which the invited cannot give. Invite {missing - len(due)} more"
        return f"{text}, from {', '.join(due)}" if due else text

    def add_targets(self, sets: Mapping[str, Sequence[str]]) -> None:
        """Queue each target's paraphrases, and open its first round."""
        for target, words in sets.items():
            self.targets[target] = Sorting(paraphrases_of(target, words))
            self._plant_bogus_word(target)

    def receive(self, answer: Answer) -> str:
        """Take one answer, and return its status: accepted, ignored, repeated, late or blank.

        The last three change nothing, so a file can safely be given twice.
        """
        if answer == Answer("", answer.target, answer.round):
            return "blank"
        if not answer.worker.strip():
            raise InputError("the worker has no name. Fill in 'worker'.")
        if answer.worker not in self.records:
            answer.worker = worker_name(answer.worker, self.records)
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
        record = self.records.setdefault(answer.worker, Record())
        if not sorting.merging:
            has_passed = answer.sets_apart(sorting.bogus)
            record.passed += has_passed
            record.failed += not has_passed
        if not self._trusts(answer.worker):
            sorting.ignored.append(answer)
            return "ignored"
        sorting.accepted.append(answer)
        if len(sorting.accepted) >= self.workers:
            sorting.close_round(self.quorum)
            self._plant_bogus_word(answer.target)
        return "accepted"

    def summary(self) -> dict[str, Any]:
        """Return each target's progress and each worker's record, as plain values."""
        targets = {}
        for name, s in self.targets.items():
            position = {"phase": s.phase, "round": s.open_round, "answers": len(s.accepted)}
            words = {"clusters": s.clusters, "queue": s.queue, "discarded": s.discarded}
            targets[name] = position | words | {"missing": self.missing(name)}
        workers = {w: asdict(r) | {"trusted": self._trusts(w)} for w, r in self.records.items()}
        return {"targets": targets, "workers": workers}

    def table(self) -> PrintedTable:
        """Return a row of counts for each target."""
        columns = ["target", "phase", "round", "answers", "queued", "clusters", "discarded"]
        rows = []
        for name, s in self.targets.items():
            counts = len(s.accepted), len(s.queue), len(s.clusters), len(s.discarded)
            rows.append([name, s.phase, s.open_round, *counts, self.waiting_for(name)])
        notes = [f"A round closes at {self.workers} accepted answers."]
        if ignored := [name for name in self.records if not self._trusts(name)]:
            notes.append(f"Ignored for failing the bogus words: {', '.join(ignored)}.")
        return PrintedTable([*columns, "waiting for"], rows, notes=notes)

    def _trusts(self, worker: str) -> bool:
        return self.records[worker].is_trusted(authors_rule=self.authors_rule)

    def _sorting_for(self, answer: Answer) -> Sorting:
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

    def _plant_bogus_word(self, target: str) -> None:
        """Among words that were shown before, a new one would stand out; among new ones, an old."""
        sorting = self.targets[target]
        batch = sorting.queue[:_BATCH_SIZE]
        if sorting.merging or any(word in sorting.undecided for word in batch):
            return
        own = {headword(target)}.union(sorting.queue, sorting.discarded, *sorting.clusters)
        related = set(map(bare_spelling, own))
        unrelated = (word for word in self.bogus_words if bare_spelling(word) not in related)
        choices = [_in_script_of(batch, word) for word in unrelated]
        if not choices:
            raise InputError(f"No bogus word is unrelated to '{target}'. Give `bogus_words=`.")
        choices = [word for word in choices if word != sorting.bogus] or choices
        sorting.bogus = random.Random(f"{self.seed} {target} {sorting.round}").choice(choices)


def worker_name(typed: str, known: Collection[str] = ()) -> str:
    """Normalize a name. One that differs from a known one only in case gets no second vote.

    >>> worker_name(" ana  ILIĆ ", ["Bora", "Ana Ilić"])
    'Ana Ilić'
    """
    name = _normalized(typed)
    if not (0 < len(name) <= _MAX_NAME_LENGTH and name.isprintable()):
        raise InputError(f"A worker's name needs 1 to {_MAX_NAME_LENGTH} printable characters.")
    return next((n for n in known if _normalized(n).casefold() == name.casefold()), name)


def _normalized(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())


def _in_script_of(batch: list[str], word: str) -> str:
    """Write a word in Cyrillic if most of the batch is, and otherwise in Latin."""
    latin = transliterate(word)
    if 2 * sum(transliterate(other) != other for other in batch) <= len(batch):
        return latin
    return re.sub("[LlNn]j|[Dd]ž|.", lambda match: _TO_CYRILLIC.get(match[0], match[0]), latin)
