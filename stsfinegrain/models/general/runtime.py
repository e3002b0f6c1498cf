"""ONNX Runtime on one thread for each text, so that no result depends on its batch."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np

Item = TypeVar("Item")
Result = TypeVar("Result")

_ITEMS_PER_TASK = 8


def open_graph(graph: np.ndarray) -> Any:
    """Return a session for the bytes of an ONNX file."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # it would keep a plan for every length of text
    options.enable_cpu_mem_arena = False  # it would never return a long text's memory
    return onnxruntime.InferenceSession(graph.tobytes(), options, ["CPUExecutionProvider"])


def in_threads(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Map over the items on all cores, or on as many threads as `OMP_NUM_THREADS` says."""
    tasks = [items[at : at + _ITEMS_PER_TASK] for at in range(0, len(items), _ITEMS_PER_TASK)]
    if len(tasks) < 2 or (threads := _thread_count()) < 2:
        return list(map(function, items))
    with ThreadPoolExecutor(threads) as pool:
        return [r for done in pool.map(lambda task: list(map(function, task)), tasks) for r in done]


def _thread_count() -> int:
    from joblib import cpu_count

    asked = os.environ.get("OMP_NUM_THREADS", "")
    return int(asked) if asked.isdecimal() else cpu_count()
