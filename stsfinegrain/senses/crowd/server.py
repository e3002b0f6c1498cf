"""The crowd page's routes, which hand out a job's tasks and store the answers.

The state file is read for every request, so the command line can use the job meanwhile.
No reply depends on which word is bogus, or on whether the worker who asks is trusted.
"""

import threading
import time
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from flask import Flask, g, request
from msgspec.structs import replace

from stsfinegrain.errors import InputError, ResourceError
from stsfinegrain.senses.crowd.files import load_job, locked, parse_answer, save_job
from stsfinegrain.senses.crowd.job import Job
from stsfinegrain.senses.crowd.votes import Answer
from stsfinegrain.web.server import page_app

_SHOWN_FIELDS = ("round", "phase", "clusters", "words")
_ABSENT_AFTER_SECONDS = 120  # a browser lets a hidden tab ask once a minute
_MAX_NAME_LENGTH = 60


def create_app(path: Path, secrets: Mapping[str, str], report: Callable[[str], None]) -> Flask:
    """Serve a state file. A worker goes by their secret's name or, if it has none, by their own.

    `report` is told of each answer, for the organizer's eyes only.
    """
    app = page_app(__name__, secrets, max_request_bytes=1 << 18)
    dispatcher = _Dispatcher(path, report)

    def name() -> str:
        return g.user or request.args.get("worker", "")

    @app.get("/api/task")
    def task() -> dict[str, Any]:
        if not name():
            return {"worker": None}
        return dispatcher.next_task(name(), request.args.get("begun"))

    @app.post("/api/answer")
    def answer() -> dict[str, Any]:
        return {"in_time": dispatcher.receive(name(), parse_answer(request.data, "the answer"))}

    return app


def worker_name(typed: str, known: Iterable[str] = ()) -> str:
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


class _Dispatcher:
    """Any thread may call it."""

    def __init__(self, path: Path, report: Callable[[str], None]) -> None:
        self._path = path
        self._report = report
        self._lock = threading.Lock()
        self._parsed: tuple[bytes, Job] | None = None
        self._last_error = ""
        self._at_work: dict[str, tuple[str, float]] = {}  # each worker's target, and when last seen

    def next_task(self, name: str, begun: str | None) -> dict[str, Any]:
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
            status = job.receive(answer)
            if status in ("accepted", "ignored"):
                save_job(job, self._path)
        self._report(f"{answer.worker}: {answer.target}, round {answer.round}: {status}.")
        if status == "accepted" and job.n_done == len(job.targets):
            self._report("Every target is done.")
        return status != "late"

    @contextmanager
    def _job(self) -> Iterator[Job]:
        """Parse the file only when it has changed, since every open page asks every few seconds."""
        with self._lock, locked(self._path):
            try:
                content = self._path.read_bytes()
                if self._parsed is None or self._parsed[0] != content:
                    self._parsed = content, load_job(self._path)
            except (InputError, OSError) as error:  # it may quote the state, so no worker sees it
                if str(error) != self._last_error:
                    self._report(str(error))
                self._last_error = str(error)
                raise ResourceError("The job's file cannot be read. Tell its organizer.") from None
            self._last_error = ""
            yield self._parsed[1]

    def _choose_target(self, job: Job, worker: str, begun: str | None) -> str | None:
        """Prefer a round that has room, since answers beyond the last that it needs are wasted."""
        unanswered = [t for t, s in job.targets.items() if s.open_round and not s.answer_of(worker)]
        if begun in unanswered:
            return begun
        since = time.monotonic() - _ABSENT_AFTER_SECONDS
        busy = Counter(
            target
            for other, (target, seen) in self._at_work.items()
            if seen > since and target in job.targets and not job.targets[target].answer_of(other)
        )
        return min(unanswered, key=lambda t: busy[t] >= job.missing(t), default=None)
