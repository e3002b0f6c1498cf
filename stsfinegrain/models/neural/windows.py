"""Running a frozen network over texts of any length, in windows and in batches of bounded size."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from math import ceil
from typing import Any, NamedTuple

import numpy as np

from stsfinegrain.errors import InputError, import_extra

_PIECES_PER_BATCH = 1024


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
        raise InputError(f"The prefix fills the encoder's limit of {limit} pieces. Shorten it.")
    count = ceil(sum(map(len, long)) / room)
    parts = zip(*(np.array_split(text, count) for text in long), strict=True)
    return [whole.only(np.sort(np.concatenate([shared, *part]))) for part in parts]


def truncate(whole: Window, limit: int) -> Window:
    """Drop the end of a single text."""
    special = whole.sides < 0
    return whole.only(special | (np.cumsum(~special) <= limit - special.sum()))


def run(
    forward: Callable[[dict[str, Any]], Any], texts: Sequence[list[Window]], padding: int
) -> Iterator[tuple[int, Iterator[Any]]]:
    """Yield each text's index, the shortest first, and the outputs of its windows.

    `forward` takes a batch of tensors, and returns an output for each row. Use up a text's outputs
    before taking the next text.
    """
    order = sorted(range(len(texts)), key=lambda at: len(texts[at][0].sides))
    batches = _batches([window for at in order for window in texts[at]])
    outputs = (output for batch in batches for output in _forward(forward, batch, padding))
    return ((at, islice(outputs, len(texts[at]))) for at in order)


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


def _forward(forward: Callable[..., Any], batch: list[Window], padding: int) -> Sequence[Any]:
    torch = import_extra("torch", "neural")
    shape = len(batch), max(1, *(len(window.sides) for window in batch))
    inputs = {name: np.full(shape, padding * (name == "input_ids")) for name in batch[0].inputs}
    for row, window in enumerate(batch):
        for name, values in window.inputs.items():
            inputs[name][row, : len(values)] = values
    with torch.inference_mode():
        return forward({name: torch.from_numpy(values) for name, values in inputs.items()})
