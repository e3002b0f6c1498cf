"""A fitted model as JSON values and arrays. Reading it builds only the classes named here."""

import dataclasses
import importlib
import inspect
import math
from collections import Counter, defaultdict
from typing import Any

import numpy as np

from stsfinegrain.data.lexical.frequencies import Frequencies
from stsfinegrain.data.lexical.vectors import Vectors
from stsfinegrain.errors import InputError
from stsfinegrain.models.catalog import MODELS, make_model
from stsfinegrain.models.ensemble.feature_sets import FEATURE_SETS, FeatureSet
from stsfinegrain.models.ensemble.regressor import Forest, KernelRidge, Projection, Regressor
from stsfinegrain.models.general.comparer import Comparer
from stsfinegrain.models.general.encoder import OnnxEncoder
from stsfinegrain.models.general.head import Head
from stsfinegrain.models.general.predictor import General
from stsfinegrain.models.neural.snapshots import Snapshot

# The keys are part of the file format. Each class is rebuilt from these constructor arguments.
_RECORDS: dict[str, tuple[type, tuple[str, ...]]] = {
    "regressor": (
        Regressor,
        ("means", "spreads", "ridge", "forest", "forest_share", "feature_sets", "projection"),
    ),
    "kernel-ridge": (
        KernelRidge,
        (
            "landmarks",
            "gamma",
            "landmark_weights",
            "measure_weights",
            "topic_weights",
            "word_weights",
            "intercept",
        ),
    ),
    "projection": (Projection, ("means", "axes")),
    "forest": (Forest, ("roots", "columns", "thresholds", "children", "values")),
    "snapshot": (Snapshot, ("name", "revision", "checksum")),
    "general": (General, ("encoder", "comparer", "head")),
    "head": (
        Head,
        (
            "weights",
            "intercept",
            "hidden_weights",
            "hidden_intercepts",
            "output_weights",
            "output_intercept",
            "leeway",
            "feature_sets",
        ),
    ),
    "onnx-encoder": (OnnxEncoder, ("tokenizer", "graph")),
    "comparer": (Comparer, ("graph",)),
    "vectors": (Vectors, ("words", "matrix")),
    "frequencies": (Frequencies, ("counts", "total", "rarities")),
}
_COLLECTIONS: dict[str, type] = {"tuple": tuple, "set": set, "frozenset": frozenset}
_FACTORIES: dict[str, type] = {"int": int, "float": float, "list": list, "set": set}
_NOT_STATE = ("_opened",)  # a network that the model opens again by itself


def encode(value: Any, arrays: list[np.ndarray]) -> Any:
    """Return JSON values, where `{"kind": content}` wraps all but scalars and lists.

    Arrays are appended to `arrays`, and stand in the JSON by their number.
    """
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": repr(value)}
    if isinstance(value, str | int | float | None):
        return value
    if isinstance(value, list):
        return [encode(item, arrays) for item in value]
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        arrays.append(value)
        return {"array": len(arrays) - 1}
    kind, content = _take_apart(value)
    return {kind: encode(content, arrays)}


def decode(value: Any, arrays: list[np.ndarray]) -> Any:
    """Undo `encode`."""
    if isinstance(value, list):
        return [decode(item, arrays) for item in value]
    if not isinstance(value, dict):
        return value
    ((kind, content),) = value.items()
    return arrays[content] if kind == "array" else _put_together(kind, decode(content, arrays))


def _take_apart(value: Any) -> tuple[str, Any]:
    owner = type(value)
    if owner in (dict, Counter):
        return owner.__name__, [list(item) for item in value.items()]
    if owner is defaultdict and value.default_factory in _FACTORIES.values():
        return "defaultdict", [value.default_factory.__name__, dict(value)]
    if owner in _COLLECTIONS.values():
        return owner.__name__, list(value)
    for kind, (record, names) in _RECORDS.items():
        if owner is record:
            return kind, {name: getattr(value, name) for name in names}
    if isinstance(value, FeatureSet):
        return "feature-set", _take_apart_feature_set(value)
    if name := MODELS.name_of(owner):
        params = value.get_params(deep=False)
        learned = {k: v for k, v in vars(value).items() if k not in (*params, *_NOT_STATE)}
        return "model", [name, params, learned]
    return _take_apart_foreign(value)


def _take_apart_feature_set(value: FeatureSet) -> list[Any]:
    if not (name := FEATURE_SETS.name_of(type(value))):
        raise InputError(
            f"The feature set {type(value).__name__} has no name to be saved under. "
            'Register it with @register_feature_set("name").'
        )
    return [name, {f.name: getattr(value, f.name) for f in dataclasses.fields(value) if f.compare}]


def _take_apart_foreign(value: Any) -> tuple[str, Any]:
    """Handle what a plug-in is likely to hold: scikit-learn's estimators and their parts."""
    from scipy import sparse

    from stsfinegrain.models.adapters import Adapter, EstimatorModel
    from stsfinegrain.models.ensemble.transformer import PairFeatures

    if isinstance(value, PairFeatures):
        return "pair-features", vars(value)
    if isinstance(value, EstimatorModel):
        return "estimator", [value.name, value.fitted_, value.choices_]
    if isinstance(value, Adapter) or inspect.isfunction(value):
        raise InputError(
            "A model file holds no code, so a function of yours cannot be saved in it. Make it the "
            "`similarity` method of a SimilarityModel, and register that with @register_model."
        )
    if isinstance(value, np.ndarray):
        return "objects", [value.shape, list(value.ravel())]
    if isinstance(value, type) and issubclass(value, np.generic):
        return "dtype", np.dtype(value).str
    if isinstance(value, np.random.RandomState):
        return "random-state", value.get_state()
    if sparse.issparse(value):
        rows = value.tocsr()
        return "sparse", [(rows.data, rows.indices, rows.indptr), rows.shape]
    owner = type(value)
    if _is_from_sklearn(owner):
        arguments = value.__reduce__()[1] if owner.__name__ == "Tree" else None
        return "sklearn", [owner.__module__, owner.__name__, arguments, value.__getstate__()]
    raise InputError(
        f"The model holds a {owner.__name__}, which cannot be saved without pickle. Register the "
        "model, and keep what it learns in numbers, strings, lists, dicts, arrays or plain "
        "scikit-learn estimators."
    )


def _put_together(kind: str, content: Any) -> Any:
    if kind in _RECORDS:
        return _RECORDS[kind][0](**content)
    if kind in (plain := {"dict": dict, "float": float, **_COLLECTIONS}):
        return plain[kind](content)
    if kind == "Counter":
        return Counter(dict(content))
    if kind == "defaultdict":
        return defaultdict(_FACTORIES[content[0]], content[1])
    if kind == "feature-set":
        name, settings = content
        if name not in FEATURE_SETS.names():
            raise InputError(f"It holds the feature set '{name}'. Load that set's plug-in first.")
        return FEATURE_SETS.get(name)(**settings)
    if kind == "model":
        name, params, learned = content
        if name not in MODELS.names():
            raise InputError(f"It holds the model '{name}'. Load that model's plug-in first.")
        model: Any = make_model(name, **params)
        model.__dict__.update(learned)
        return model
    return _put_together_foreign(kind, content)


def _put_together_foreign(kind: str, content: Any) -> Any:
    from scipy import sparse

    if kind == "estimator":
        from stsfinegrain.models.adapters import EstimatorModel

        return EstimatorModel.restore(*content)
    if kind == "pair-features":
        from stsfinegrain.models.ensemble.transformer import PairFeatures

        features: Any = PairFeatures()
        features.__dict__.update(content)
        return features
    if kind == "objects":
        shape, items = content
        return np.fromiter(items, object, len(items)).reshape(shape)
    if kind == "dtype":
        return np.dtype(content).type
    if kind == "random-state":
        random = np.random.RandomState()
        random.set_state(content)
        return random
    if kind == "sparse":
        return sparse.csr_matrix(content[0], shape=content[1])
    if kind == "sklearn":
        module, name, arguments, state = content
        owner: Any = module.startswith("sklearn.") and getattr(
            importlib.import_module(module), name
        )
        if _is_from_sklearn(owner):
            rebuilt = owner(*arguments) if owner.__name__ == "Tree" else owner.__new__(owner)
            rebuilt.__setstate__(state)
            return rebuilt
    raise ValueError(f"unknown content of the kind '{kind}'")


def _is_from_sklearn(owner: object) -> bool:
    from sklearn.base import BaseEstimator

    if not (isinstance(owner, type) and owner.__module__.startswith("sklearn.")):
        return False
    return issubclass(owner, BaseEstimator) or owner.__name__ == "Tree"
