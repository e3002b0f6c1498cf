"""A crowd job's three files: its state, the batch for the workers, and their answers."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
from filelock import FileLock, Timeout

from stsfinegrain._typing import PathLike
from stsfinegrain.errors import InputError, ResourceError
from stsfinegrain.io.atomic import write_text
from stsfinegrain.io.files import check_version
from stsfinegrain.io.rendering import to_json
from stsfinegrain.senses.crowd.job import BOGUS_WORDS, Job
from stsfinegrain.senses.crowd.votes import Answer
from stsfinegrain.senses.wordsets import (
    filled_lines,
    read_paraphrase_sets,
    write_reference_clusters,
)

_FORMAT = "stsfinegrain-crowd"
_STATE_VERSION = 2  # a job of version 1 has no `id`, and gets one when it is read
_BATCH_VERSION = 1
_LOCK_SECONDS = 2  # a server takes the lock for a moment at every request
_COPIED_FROM_THE_BATCH = ("version", "phase", "clusters", "words")
_STATE_HINT = "Name the job's file, or begin with `start=`."
_ANSWER_HINT = (
    'Write an answer as in {"worker": "ana", "target": "list.n", "round": 1, "existing": '
    '{"1": ["magazin"]}, "new": [["drvo", "cvet"]], "trash": ["kuća"]}, or with "merge": [[1, 3]].'
)


@contextmanager
def locked(path: PathLike) -> Iterator[None]:
    """Keep other runs off a state file, since the later one would undo the earlier's answers."""
    state = Path(path).resolve()
    try:
        with FileLock(state.with_name(f".{state.name}.lock"), timeout=_LOCK_SECONDS):
            yield
    except Timeout:
        raise ResourceError(f"Another run is using {path}. Try again when it ends.") from None


def start_job(sets: PathLike, *, language: str, bogus_words: PathLike | None, **rules: Any) -> Job:
    """Begin a job on a file of paraphrase sets, with bogus words from a file or built in."""
    lines = filled_lines(bogus_words) if bogus_words else [(1, BOGUS_WORDS[language])]
    job = Job([word for _, line in lines for word in line.split()], **rules)
    job.add_targets(read_paraphrase_sets(sets))
    return job


def save_job(job: Job, path: PathLike) -> None:
    """Write the state file."""
    document = {"format": _FORMAT, "version": _STATE_VERSION, "job": job}
    write_text(path, msgspec.json.format(msgspec.json.encode(document), indent=1).decode() + "\n")


def load_job(path: PathLike) -> Job:
    """Read a state file."""
    with _explained(path, _STATE_HINT):
        document = msgspec.json.decode(Path(path).read_text("utf-8-sig"), type=dict[str, Any])
        if document.get("format") != _FORMAT:
            raise InputError(f"{path}: it is not a {_FORMAT} file. {_STATE_HINT}")
        check_version(document.get("version", 1), _STATE_VERSION, path)
        return msgspec.convert(document.get("job"), Job)


def write_files(job: Job, state: PathLike, batch: PathLike, output: PathLike | None) -> None:
    """Write the clusters and the open tasks, and only if that succeeds, the state."""
    if output:
        write_reference_clusters({name: s.clusters for name, s in job.targets.items()}, output)
    tasks = (
        {"version": _BATCH_VERSION, "target": target, **sorting.task()}
        for target, sorting in job.targets.items()
        if sorting.open_round
    )
    write_text(batch, "".join(to_json(task) + "\n" for task in tasks))
    save_job(job, state)


def receive_answers(job: Job, path: PathLike) -> str:
    """Hand the job each answer in a JSON Lines file, and say how many were accepted, and so on."""
    statuses: Counter[str] = Counter()
    for number, line in filled_lines(path):
        where = f"{path}, line {number}"
        answer = parse_answer(line, where)
        try:
            statuses[job.receive(answer)] += 1
        except InputError as error:
            raise InputError(f"{where}: {error}") from None
    return ", ".join(f"{n} {status}" for status, n in sorted(statuses.items())) or "no answers"


def parse_answer(text: str | bytes, where: str) -> Answer:
    """Read one answer, which may be a filled copy of its task."""
    with _explained(where, _ANSWER_HINT):
        fields = msgspec.json.decode(text, type=dict[str, Any])
        check_version(fields.get("version", 1), _BATCH_VERSION, where)
        filled = {key: fields[key] for key in fields if key not in _COPIED_FROM_THE_BATCH}
        return msgspec.convert(filled, Answer)


@contextmanager
def _explained(where: PathLike, hint: str) -> Iterator[None]:
    try:
        yield
    except (msgspec.DecodeError, UnicodeError, RecursionError, OSError) as error:
        cause = error.strerror if isinstance(error, OSError) else str(error).rstrip(".")
        raise InputError(f"{where}: {cause}. {hint}") from None
