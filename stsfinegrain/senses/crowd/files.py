"""A crowd job's three files: its state, the batch for the workers, and their answers."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import MISSING, asdict, fields, is_dataclass
from pathlib import Path
from typing import Any, get_args, get_origin

from filelock import FileLock, Timeout

from stsfinegrain.data.atomic import PathLike, write_text
from stsfinegrain.data.textfiles import read_lines
from stsfinegrain.errors import InputError, ResourceError
from stsfinegrain.senses.crowd.job import BOGUS_WORDS, Job
from stsfinegrain.senses.crowd.votes import Answer
from stsfinegrain.senses.wordsets import filled_lines, read_paraphrase_sets
from stsfinegrain.tables import to_json

_FORMAT = "stsfinegrain-crowd"
_VERSION = 1
_COPIED_FROM_THE_BATCH = ("version", "phase", "clusters", "words")
_JSON_NAMES = {
    dict: "an object",
    list: "a list",
    str: "text in quotes",
    int: "a whole number",
    bool: "true or false",
}


@contextmanager
def sole_use(path: PathLike) -> Iterator[None]:
    """Keep other runs off a state file, since the later one would undo the earlier's answers."""
    state = Path(path).resolve()
    try:
        with FileLock(state.with_name(f".{state.name}.lock"), timeout=0):
            yield
    except Timeout:
        raise ResourceError(f"Another run is using {path}. Try again when it ends.") from None


def start_job(sets: PathLike, *, language: str, bogus_words: PathLike | None, **rules: Any) -> Job:
    """Begin a job on a file of paraphrase sets, with bogus words from a file or built in."""
    lines = (
        [line for _, line in filled_lines(bogus_words)] if bogus_words else [BOGUS_WORDS[language]]
    )
    job = Job(" ".join(lines).split(), **rules)
    job.add_targets(read_paraphrase_sets(sets))
    return job


def save_job(job: Job, path: PathLike) -> None:
    """Write the state file."""
    document = {"format": _FORMAT, "version": _VERSION, "job": asdict(job)}
    write_text(path, to_json(document, indent=1) + "\n")


def load_job(path: PathLike) -> Job:
    """Read a state file."""
    text = "\n".join(line for _, line in read_lines(path))
    try:
        document = _parse(text)
        if document.get("format") != _FORMAT:
            raise InputError("it is not a crowd state file. Begin one with --start.")
        return _build(Job, document.get("job"), "job")
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def write_batch(job: Job, path: PathLike) -> None:
    """Write the open task of each unfinished target, one JSON object a line."""
    tasks = (
        {"version": _VERSION, "target": target, **sorting.task()}
        for target, sorting in job.targets.items()
        if sorting.phase != "done"
    )
    write_text(path, "".join(to_json(task) + "\n" for task in tasks))


def receive_answers(job: Job, path: PathLike) -> Counter[str]:
    """Hand the job each answer in a JSON Lines file, in order, and count their fates."""
    fates: Counter[str] = Counter()
    for number, line in filled_lines(path):
        try:
            filled = {k: v for k, v in _parse(line).items() if k not in _COPIED_FROM_THE_BATCH}
            fates[job.receive(_build(Answer, filled, "the answer"))] += 1
        except InputError as error:
            raise InputError(f"{path}, line {number}: {error}") from None
    return fates


def _parse(text: str) -> dict[str, Any]:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"expected one whole JSON object ({error}). Mend it.") from None
    if not isinstance(document, dict):
        raise InputError("expected one JSON object, between { and }.")
    if (version := _build(int, document.get("version", _VERSION), "'version'")) != _VERSION:
        raise InputError(
            f"its format is version {version}, and this release reads {_VERSION}. "
            "Upgrade stsfinegrain."
        )
    return document


def _build(kind: Any, value: Any, name: str) -> Any:
    """Turn parsed JSON into the annotated type, or say which part does not fit."""
    shape = dict if is_dataclass(kind) else get_origin(kind) or kind
    if type(value) is not shape:
        raise InputError(f"{name} must be {_JSON_NAMES[shape]}, not {json.dumps(value)[:40]}.")
    if is_dataclass(kind):
        return _build_dataclass(kind, value, name)
    if shape is dict:
        return {key: _build(get_args(kind)[1], v, f"{name}: '{key}'") for key, v in value.items()}
    if shape is list:
        return [_build(get_args(kind)[0], item, f"each item of {name}") for item in value]
    return value


def _build_dataclass(kind: Any, value: dict[str, Any], name: str) -> Any:
    types = {field.name: field.type for field in fields(kind)}
    if unknown := value.keys() - types.keys():
        raise InputError(f"{name} has no field '{min(unknown)}'. Use: {', '.join(types)}.")
    for field in fields(kind):
        if field.name not in value and field.default is field.default_factory is MISSING:
            raise InputError(f"{name} lacks '{field.name}'. Add it.")
    return kind(**{key: _build(types[key], item, f"'{key}'") for key, item in value.items()})
