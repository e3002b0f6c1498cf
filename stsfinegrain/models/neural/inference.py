"""Running a network over texts of any length: in windows, in bounded batches, and only once.

A frozen network's outputs can be kept on disk, so that a killed run resumes.
"""

import hashlib
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from math import ceil
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from stsfinegrain.errors import InputError, ResourceError, import_extra, warn
from stsfinegrain.io.atomic import OWNER_ONLY, replacing
from stsfinegrain.io.downloads import cache_dir
from stsfinegrain.models.neural.hub import Snapshot

_PIECES_PER_BATCH = 1024
_CACHE = "encodings-v1"  # the version is also of what is computed
_MAX_BYTES = 8 << 30

Arrays = Sequence[np.ndarray]


class Window(NamedTuple):
    """Pieces that a network reads at once: its `inputs` by name, and each piece's span and text.

    `sides` is 0 for a piece of the first text, 1 for one of the second, and else -1.
    """

    inputs: dict[str, np.ndarray]
    spans: np.ndarray
    sides: np.ndarray

    def only(self, kept: np.ndarray) -> "Window":
        """Return the window of some of the pieces."""
        inputs = {name: values[kept] for name, values in self.inputs.items()}
        return Window(inputs, self.spans[kept], self.sides[kept])


def tokenize(tokenizer: Any, *texts: str, prefix: str = "") -> Window:
    """Return all the pieces of a text, after the prefix, or of two texts."""
    if not tokenizer.is_fast:
        raise InputError("This encoder's tokenizer gives no offsets. Choose one with a fast one.")
    found = tokenizer(prefix + texts[0], *texts[1:], return_offsets_mapping=True)
    spans = np.array(found.pop("offset_mapping"), int).reshape(-1, 2)
    sides = np.array([-1 if side is None else side for side in found.sequence_ids()], int)
    if prefix:
        spans -= len(prefix)
        sides[spans[:, 1] <= 0] = -1
    return Window({name: np.array(values, int) for name, values in found.items()}, spans, sides)


def split(whole: Window, limit: int) -> list[Window]:
    """Split into equal windows that fit the limit, each with the special pieces and the prefix.

    Two long texts are split side by side. A text that fits half a window is in every window.
    """
    if len(whole.sides) <= limit:
        return [whole]
    texts = [np.flatnonzero(whole.sides == side) for side in (0, 1)]
    long = [text for text in texts if len(text) > (limit - np.sum(whole.sides < 0)) // 2]
    shared = np.setdiff1d(np.arange(len(whole.sides)), np.concatenate(long))
    room = limit - len(shared) - (len(long) - 1)  # each of two parts may be rounded up
    if room < 1:
        raise InputError(f"The `prefix=` fills the encoder's limit of {limit} pieces. Shorten it.")
    count = ceil(sum(map(len, long)) / room)
    parts = zip(*(np.array_split(text, count) for text in long), strict=True)
    return [whole.only(np.sort(np.concatenate([shared, *part]))) for part in parts]


def split_texts(texts: tuple[str, ...], fits: Callable[..., bool]) -> list[tuple[str, ...]]:
    """Halve a text, or two side by side, until each part `fits` a library that tokenizes it.

    A text under half as long as the other is in every part.
    """
    if fits(*texts):
        return [texts]
    if (longest := max(map(len, texts))) < 2:
        raise InputError("The `prefix=` fills the encoder's limit. Shorten it.")
    halves = (_halves(text) if 2 * len(text) > longest else (text, text) for text in texts)
    return [part for half in zip(*halves, strict=True) for part in split_texts(half, fits)]


def _halves(text: str) -> tuple[str, str]:
    space = text.rfind(" ", len(text) // 4 + 1, len(text) // 2 + 1)
    middle = space if space > 0 else len(text) // 2
    return text[:middle], text[middle:].lstrip()


def run(
    network: Any, tokenizer: Any, texts: Sequence[Window], read: Callable[[Any, Any], Any]
) -> Iterator[tuple[int, Iterator[Any]]]:
    """Yield each text's index, the shortest first, and for each of its windows (window, *arrays).

    From a batch's outputs and attention mask, `read` picks tensors with a row for each window.
    Use up a text's windows before taking the next text.
    """
    parts = [split(whole, tokenizer.model_max_length) for whole in texts]
    order = sorted(range(len(parts)), key=lambda at: len(parts[at][0].sides))
    batches = _batches([window for at in order for window in parts[at]])
    rows = (row for b in batches for row in _forward(network, tokenizer, b, read))
    return ((at, islice(rows, len(parts[at]))) for at in order)


def _batches(windows: list[Window]) -> Iterator[list[Window]]:
    batch: list[Window] = []
    width = 0
    for window in windows:
        width = max(width, len(window.sides))
        if batch and width * (len(batch) + 1) > _PIECES_PER_BATCH:
            yield batch
            batch, width = [], len(window.sides)
        batch.append(window)
    if batch:
        yield batch


def _forward(network: Any, tokenizer: Any, batch: list[Window], read: Callable[..., Any]) -> Any:
    rows = [{name: values.tolist() for name, values in window.inputs.items()} for window in batch]
    width = max(1, *(len(window.sides) for window in batch))
    inputs = tokenizer.pad(rows, "max_length", width, return_tensors="pt").to(network.device)
    with import_extra("torch", "neural").inference_mode():
        found = read(network(**inputs, output_hidden_states=True), inputs.get("attention_mask"))
    return zip(batch, *(tensor.cpu().numpy() for tensor in found), strict=True)


def outputs_of(
    snapshot: Snapshot,
    keys: Sequence[Any],
    compute: Callable[[list[Any]], Iterable[tuple[int, Arrays]]],
    *,
    cached: bool,
) -> list[Arrays]:
    """Return the arrays for each key, whose `repr` holds all that they depend on but the network.

    `compute` takes the distinct keys that are not on disk. It yields, in any order, a place in
    that list and its arrays, which with `cached` are written at once.
    """
    found: dict[Any, Any] = dict.fromkeys(keys)
    if cached:
        folder = cache_dir() / _CACHE / snapshot.content_key()
        paths = {k: folder / f"{hashlib.sha256(ascii(k).encode()).hexdigest()}.npz" for k in found}
        found = {key: _read(path) for key, path in paths.items()}
    if missing := [key for key, arrays in found.items() if arrays is None]:
        for place, arrays in compute(missing):
            found[missing[place]] = arrays
            cached = cached and _write(paths[missing[place]], arrays)
        if cached:
            _trim(folder.parent)
    return [found[key] for key in keys]


def _read(path: Path) -> Arrays | None:
    try:
        with path.open("rb") as stream, np.load(stream) as file:
            return list(file.values())
    except (OSError, ValueError, EOFError, RuntimeError, zipfile.BadZipFile):
        return None  # absent or damaged


def _write(path: Path, arrays: Arrays) -> bool:
    try:
        with replacing(path, OWNER_ONLY) as temporary:
            np.savez(temporary, *arrays)
    except ResourceError:
        warn(
            f"The encoder's outputs cannot be kept in {path.parents[1]}, so the next run will "
            "encode again. Make room there, or set STSFINEGRAIN_CACHE to another folder."
        )
        return False
    return True


def _trim(root: Path) -> None:
    """Delete the oldest files beyond the size limit."""
    with suppress(FileNotFoundError):  # another run is trimming
        files = [(file.stat(), file) for file in root.glob("*/[!.]*.npz")]
        size = 0
        for status, file in sorted(files, key=lambda found: -found[0].st_mtime_ns):
            if (size := size + status.st_size) > _MAX_BYTES:
                file.unlink()
