"""The files that keep a run's folds and answers, so that it can resume."""

import json
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from stsfinegrain._typing import PathLike
from stsfinegrain.errors import ResourceError, warn
from stsfinegrain.experiments.signature import Record, key_of
from stsfinegrain.io.atomic import write_text
from stsfinegrain.io.downloads import cache_dir

Done = dict[str, Any]  # by key: the answer for a pair, or the fields of a fold


@dataclass
class Checkpoints(AbstractContextManager):
    """Finished work in a `folder`, or else in the cache: a file of JSON lines for each record.

    Once a run has finished, it removes what is in the cache, and the folds of a plug-in, which may
    read data that no record can follow.
    """

    folder: PathLike | None
    only_answers_of_plugins: bool = False
    temporary: set[Path] = field(default_factory=set)

    def file_of(self, record: Record, learns: bool) -> Path | None:
        """Return where a system's work is kept, if it is."""
        is_plugin = "code" in record
        if self.only_answers_of_plugins and (learns or not is_plugin):
            return None
        file = Path(self.folder or cache_dir() / "folds", f"{key_of(record)}.jsonl").absolute()
        if not self.folder or (is_plugin and learns):
            self.temporary.add(file)
        return file

    def __exit__(self, error: object, *_: object) -> None:
        for file in () if error else self.temporary:
            with suppress(OSError):
                file.unlink()


def kept_in(file: Path | None) -> Done:
    """Return what `keep` has added to a file."""
    kept: Done = {}
    with suppress(OSError):
        for line in file.read_bytes().splitlines() if file else ():
            with suppress(ValueError, TypeError):  # a line that a crash cut short
                kept.update([json.loads(line)])
    return kept


def keep(file: Path | None, done: Done, anew: bool = False) -> Path | None:
    """Add to a file all but NaN, which is worth asking for again. Return it unless that fails."""
    if file is None:
        return None
    items = (item for item in done.items() if isinstance(item[1], dict) or np.isfinite(item[1]))
    lines = "".join(json.dumps(item) + "\n" for item in items)
    try:
        if anew:
            write_text(file, lines)
        else:
            with file.open("ab") as stream:
                stream.write(lines.encode())
    except (OSError, ResourceError) as error:
        warn(f"If this run is interrupted it cannot resume. {error}")
        return None
    return file
