"""Naming results by as little as tells them apart."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from pathlib import PureWindowsPath
from typing import Any

from stsfinegrain.errors import InputError
from stsfinegrain.experiments.result import Result
from stsfinegrain.experiments.signature import fields_of
from stsfinegrain.preprocessing.preprocessor import Preprocessor

_OPTIONS = [name for name in Preprocessor().get_params() if name != "normalizer"]


def grouped(results: Sequence[Result], key: Callable[[Result], Hashable]) -> list[list[int]]:
    """Return the positions of the results that have the same key, in order of appearance."""
    groups: dict[Hashable, list[int]] = {}
    for position, result in enumerate(results):
        groups.setdefault(key(result), []).append(position)
    return list(groups.values())


def labels_of(results: Sequence[Result], *, with_normalizer: bool = True) -> list[str]:
    """Label each result with its model and the settings in which it differs from its neighbours.

    A system keeps its label from one corpus or seed to the next.
    """
    details = [_details(result) for result in results]
    differing: dict[str, dict[str, None]] = {result.model: {} for result in results}
    for same in grouped(results, lambda r: (r.corpus_fingerprint, r.seed, r.model, _is_ready(r))):
        names = dict.fromkeys(name for i in same for name in details[i])
        varied = (name for name in names if len({str(details[i].get(name)) for i in same}) > 1)
        differing[results[same[0]].model] |= dict.fromkeys(varied)
    short = _short_names({value for found in details for value in map(str, found.values())})
    has_normalizers = len({result.normalizer for result in results} - {""}) > 1
    models = {result.model for result in results if not _is_ready(result)}

    labels, keys = [], []
    for result, found in zip(results, details, strict=True):
        names = dict.fromkeys(name for name in differing[result.model] if name in found)
        parts = ["scorer"] if _is_ready(result) and result.model in models else []
        parts += [f"{name}={short[str(found[name])]}" for name in names]
        keys.append(
            (result.corpus_fingerprint, result.seed, result.normalizer, result.model, *parts)
        )
        if with_normalizer and has_normalizers and result.normalizer:
            parts.insert(0, result.normalizer)
        labels.append(result.model + (f" ({', '.join(parts)})" if parts else ""))

    counts = Counter(keys)
    for same in grouped(results, lambda r: (r.corpus_fingerprint, r.seed)):
        for number, i in enumerate(same, 1):
            labels[i] += f" #{number}" * (counts[keys[i]] > 1)
    return labels


def find_baseline(baseline: str, results: Sequence[Result], labels: Sequence[str]) -> int:
    """Return the position of the one result that has this label, or else this model's name."""
    found = [i for i, label in enumerate(labels) if label == baseline]
    found = found or [i for i, result in enumerate(results) if result.model == baseline]
    if len(found) != 1:
        problem = "fits several rows" if found else "is not among the rows"
        choices = ", ".join(f"'{labels[i]}'" for i in found or range(len(labels)))
        raise InputError(
            f"The baseline '{baseline}' {problem} for {results[0].corpus}. Choose from: {choices}."
        )
    return found[0]


def _is_ready(result: Result) -> bool:
    return "scorer" in fields_of(result.signature)


def _details(result: Result) -> dict[str, Any]:
    fields = fields_of(result.signature)
    details = {name: fields[name] for name in _OPTIONS if name in fields}
    if "code" not in fields or "params" in fields:  # a function or an estimator has no short name
        details |= result.hyperparameters
    if "training" in fields and not _is_ready(result):
        details["trained_on"] = result.trained_on or fields["training"][:6]
    return details


def _short_names(values: set[str]) -> dict[str, str]:
    """Cut a path, or an encoder's name, to its last part where that is enough."""
    ends = {value: PureWindowsPath(value).name or value for value in values}
    counts = Counter(ends.values())
    return {value: end if counts[end] == 1 else value for value, end in ends.items()}
