"""One target on its way from a queue of paraphrases to agreed clusters."""

import random
from fractions import Fraction
from typing import Any

from msgspec import Struct, field

from stsfinegrain.errors import InputError
from stsfinegrain.senses.crowd.votes import Answer, agreed, merged_clusters, new_clusters

_BATCH_SIZE = 10
_ROUNDS_BETWEEN_MERGES = 3
_MOST_UNDECIDED_ROUNDS = 5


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

    def summary(self) -> dict[str, Any]:
        """Return how far it has come, as plain values."""
        position = {"phase": self.phase, "round": self.open_round, "answers": len(self.accepted)}
        words = {"clusters": self.clusters, "queue": self.queue, "discarded": self.discarded}
        return position | words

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
        if strangers := placed - shown:
            raise InputError(f"'{min(strangers)}' is not in the batch. Spell it as it is there.")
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
            elif rounds == _MOST_UNDECIDED_ROUNDS:
                self.clusters.append([word])
            else:
                self.undecided[word] = rounds
                self.queue.append(word)
