"""Hands out a job's tasks to workers who are at work at once, and stores their answers.

The state file is read for every request, so the command line can use the job meanwhile.
Nothing that is returned here depends on which word is bogus, or on whether a worker is trusted.
"""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from stsfinegrain.errors import InputError, ResourceError
from stsfinegrain.senses.crowd.files import load_job, save_job, sole_use
from stsfinegrain.senses.crowd.job import Job
from stsfinegrain.senses.crowd.names import worker_name
from stsfinegrain.senses.crowd.votes import Answer

_SHOWN_FIELDS = ("round", "phase", "clusters", "words")
_ABSENT_AFTER_SECONDS = 120  # a browser lets a hidden tab ask once a minute


class Dispatcher:
    """Any thread may call it. `report` is told of each answer, for the organizer's eyes only."""

    def __init__(self, path: Path, report: Callable[[str], None]) -> None:
        self._path = path
        self._report = report
        self._turn = threading.Lock()
        self._parsed: tuple[bytes, Job] | None = None
        self._trouble = ""
        self._at_work: dict[str, tuple[str, float]] = {}  # each worker's target, and when last seen

    def next_task(self, name: str, begun: str | None = None) -> dict[str, Any]:
        """Return the progress, and a task that the worker has not answered, if there is one."""
        with self._job() as job:
            worker = worker_name(name, [*job.records, *self._at_work])
            self._at_work.pop(worker, None)
            task = None
            if target := self._choose_target(job, worker, begun):
                self._at_work[worker] = target, time.monotonic()
                shown = job.targets[target].task()
                task = {"target": target} | {key: shown.get(key, []) for key in _SHOWN_FIELDS}
        return {"worker": worker, "task": task, "done": job.n_done, "total": len(job.targets)}

    def receive(self, name: str, answer: Answer) -> bool:
        """Store an answer, and return once it is on disk: with False if its round had closed.

        The same answer may be sent again, as when the reply to it was lost.
        """
        with self._job() as job:
            self._parsed = None  # the job is about to change, and saving it may fail
            answer = replace(answer, worker=worker_name(name, job.records))
            fate = job.receive(answer)
            if fate in ("accepted", "ignored"):
                save_job(job, self._path)
        self._report(f"{answer.worker}: {answer.target}, round {answer.round}: {fate}.")
        if fate == "accepted" and job.n_done == len(job.targets):
            self._report("Every target is done.")
        return fate != "late"

    @contextmanager
    def _job(self) -> Iterator[Job]:
        with self._turn, sole_use(self._path):
            yield self._load()

    def _load(self) -> Job:
        """Parse the file only when it has changed, since every open page asks every few seconds."""
        try:
            content = self._path.read_bytes()
            if self._parsed is None or self._parsed[0] != content:
                self._parsed = content, load_job(self._path)
        except (InputError, OSError) as error:  # not the worker's fault, and it may quote the state
            if str(error) != self._trouble:
                self._report(str(error))
            self._trouble = str(error)
            raise ResourceError("The job's file cannot be read. Tell its organizer.") from None
        self._trouble = ""
        return self._parsed[1]

    def _choose_target(self, job: Job, worker: str, begun: str | None) -> str | None:
        """Prefer a round that has room, since answers beyond the last that it needs are wasted."""
        unanswered = [
            target
            for target, sorting in job.targets.items()
            if sorting.open_round and not sorting.answer_of(worker)
        ]
        if begun in unanswered:
            return begun
        since = time.monotonic() - _ABSENT_AFTER_SECONDS
        busy = Counter(
            target
            for other, (target, seen) in self._at_work.items()
            if seen > since and target in job.targets and not job.targets[target].answer_of(other)
        )

        def is_full(target: str) -> bool:
            return len(job.targets[target].accepted) + busy[target] >= job.workers

        return min(unanswered, key=is_full, default=None)
