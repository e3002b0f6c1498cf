"""The crowd page's routes, which hand out a job's tasks and store the answers.

The state file is read for every request, so the command line can use the job meanwhile.
No reply depends on which word is bogus, or on whether the worker who asks is trusted.
"""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from flask import Flask, g, request

from stsfinegrain.errors import InputError, ResourceError
from stsfinegrain.senses.crowd.files import load_job, locked, parse_answer, save_job
from stsfinegrain.senses.crowd.job import Job, worker_name
from stsfinegrain.web.server import page_app

_SHOWN_FIELDS = ("round", "phase", "clusters", "words")
_ABSENT_AFTER_SECONDS = 120  # a browser lets a hidden tab ask once a minute


def create_app(path: Path, secrets: Mapping[str, str], report: Callable[[str], None]) -> Flask:
    """Serve a state file. A worker goes by their secret's name or, if it has none, by their own.

    `report` is told of each answer, for the organizer's eyes only.
    """
    app = page_app(__name__, secrets, max_request_bytes=1 << 18)
    lock, report_once = threading.Lock(), cache(report)
    at_work: dict[str, tuple[str, float]] = {}  # each worker's target, and when last seen

    @contextmanager
    def opened_job() -> Iterator[Job]:
        with lock, locked(path):
            try:
                job = load_job(path)
            except InputError as error:  # it may quote the state, so no worker sees it
                report_once(str(error))
                raise ResourceError("The job's file cannot be read. Tell its organizer.") from None
            yield job

    @app.get("/api/task")
    def next_task() -> dict[str, Any]:
        """Return the progress, and a task that the worker has not answered, if there is one."""
        if not (name := g.user or request.args.get("worker")):
            return {"worker": None}
        with opened_job() as job:
            worker = worker_name(name, [*job.records, *at_work])
            at_work.pop(worker, None)
            task = None
            if target := _choose_target(job, worker, request.args.get("begun"), at_work):
                at_work[worker] = target, time.monotonic()
                shown = job.targets[target].task()
                task = {"target": target} | {key: shown.get(key, []) for key in _SHOWN_FIELDS}
        progress = {"done": job.n_done, "total": len(job.targets), "waiting": _waiting(job, worker)}
        return {"job": job.id, "worker": worker, "task": task} | progress

    @app.post("/api/answer")
    def receive() -> dict[str, Any]:
        """Reply once the answer is on disk. It may be sent again, as when a reply was lost."""
        answer = parse_answer(request.data, "the answer")
        with opened_job() as job:
            answer.worker = worker_name(g.user or request.args.get("worker", ""), job.records)
            if (status := job.receive(answer)) in ("accepted", "ignored"):
                save_job(job, path)
        news = f"{answer.worker}: {answer.target}, round {answer.round}: {status}."
        if job.missing(answer.target):
            invited = [worker_name(name, job.records) for name in secrets if name]
            news += f" Waiting for {job.waiting_for(answer.target, invited)}."
        report(news if job.n_done < len(job.targets) else f"{news} Every target is done.")
        return {"in_time": status != "late"}

    return app


def _waiting(job: Job, worker: str) -> list[dict[str, Any]]:
    """List the open rounds that a worker has answered. Their own answer always seems to count."""
    return [
        {"target": t, "round": s.round, "missing": max(1, job.missing(t) - (answer in s.ignored))}
        for t, s in job.targets.items()
        if (answer := s.answer_of(worker))
    ]


def _choose_target(
    job: Job, worker: str, begun: str | None, at_work: dict[str, tuple[str, float]]
) -> str | None:
    """Prefer a round that has room, since answers beyond the last that it needs are wasted."""
    unanswered = [t for t, s in job.targets.items() if s.open_round and not s.answer_of(worker)]
    if begun in unanswered:
        return begun
    since = time.monotonic() - _ABSENT_AFTER_SECONDS
    busy = Counter(
        target
        for other, (target, seen) in at_work.items()
        if seen > since and target in job.targets and not job.targets[target].answer_of(other)
    )
    return min(unanswered, key=lambda t: busy[t] >= job.missing(t), default=None)
