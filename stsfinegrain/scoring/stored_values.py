"""Fitted models as JSON values and arrays, and back.

Reading builds only the classes named here, and checks what native code reads.
"""

import dataclasses
import importlib
import inspect
import math
from collections import Counter, defaultdict
from typing import Any

import numpy as np

from stsfinegrain.data.frequencies import Frequencies
from stsfinegrain.data.vectors import Vectors
from stsfinegrain.errors import InputError
from stsfinegrain.models.catalog import MODELS, make_model
from stsfinegrain.models.ensemble.feature_sets import FEATURE_SETS, FeatureSet
from stsfinegrain.models.ensemble.regressor import Forest, KernelRidge, Projection, Regressor
from stsfinegrain.models.general.model import General, Head
from stsfinegrain.models.general.networks import Comparer, OnnxEncoder
from stsfinegrain.models.neural import hub

# These names, and the arguments of each class's constructor, are part of the format.
_RECORDS: dict[str, type] = {
    "regressor": Regressor,
    "kernel-ridge": KernelRidge,
    "projection": Projection,
    "forest": Forest,
    "snapshot": hub.Snapshot,
    "general": General,
    "head": Head,
    "onnx-encoder": OnnxEncoder,
    "comparer": Comparer,
    "vectors": Vectors,
    "frequencies": Frequencies,
}
_COLLECTIONS: dict[str, type] = {"tuple": tuple, "set": set, "frozenset": frozenset}
_FACTORIES: dict[str, type] = {"int": int, "float": float, "list": list, "set": set}
_NOT_STATE = ("_opened", "model_tags")  # a network, and tags: a model has these without its file


def require(what: str, *conditions: Any) -> None:
    """Refuse a part of a file unless all the conditions hold."""
    if not all(conditions):
        raise ValueError(f"its {what} is not valid")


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
    for kind, record in _RECORDS.items():
        if owner is record:
            return kind, {key: getattr(value, key) for key in inspect.signature(record).parameters}
    if isinstance(value, FeatureSet):
        if not (name := FEATURE_SETS.name_of(owner)):
            raise InputError(
                f"The feature set {owner.__name__} has no name to be saved under. "
                'Register it with @register_feature_set("name").'
            )
        settings = [field.name for field in dataclasses.fields(value) if field.compare]
        return "feature-set", [name, {key: getattr(value, key) for key in settings}]
    if name := MODELS.name_of(owner):
        params = value.get_params(deep=False)
        learned = {k: v for k, v in vars(value).items() if k not in (*params, *_NOT_STATE)}
        return "model", [name, params, learned]
    return _take_apart_foreign(value)


def _take_apart_foreign(value: Any) -> tuple[str, Any]:
    """Handle what a plug-in is likely to hold: scikit-learn's estimators and their parts."""
    from scipy import sparse

    from stsfinegrain.models.adapters import EstimatorModel, FunctionModel, PairFeatures

    if isinstance(value, PairFeatures):
        return "pair-features", vars(value)
    if isinstance(value, EstimatorModel):
        return "estimator", [value.name_, value.fitted_, value.choices_]
    if isinstance(value, FunctionModel) or inspect.isfunction(value):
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
        # One from a file is as it was stored, so that no upgrade changes its scorer's signature.
        state = getattr(value, "_stored_state", None) or value.__getstate__()
        return "sklearn", [owner.__module__, owner.__name__, arguments, state]
    raise InputError(
        f"The model holds a {owner.__name__}, which cannot be saved without pickle. Register the "
        "model, and keep what it learns in numbers, strings, lists, dicts, arrays or plain "
        "scikit-learn estimators."
    )


def _put_together(kind: str, content: Any) -> Any:
    if kind in _RECORDS:
        return _RECORDS[kind](**content)
    if kind in (plain := {"dict": dict, "float": float, **_COLLECTIONS}):
        return plain[kind](content)
    if kind == "Counter":
        return Counter(dict(content))
    if kind == "defaultdict":
        return defaultdict(_FACTORIES[content[0]], content[1])
    if kind in ("feature-set", "model"):
        name, params, *learned = content
        if name not in (MODELS if learned else FEATURE_SETS).names():
            what = kind.replace("-", " ")
            raise InputError(f"It holds the {what} '{name}'. Load that {what}'s plug-in first.")
        if not learned:
            return FEATURE_SETS.get(name)(**params)
        model: Any = make_model(name, **params)
        vars(model).update(*learned)
        return model
    return _put_together_foreign(kind, content)


def _put_together_foreign(kind: str, content: Any) -> Any:
    from scipy import sparse

    from stsfinegrain.models.adapters import EstimatorModel, PairFeatures

    if kind == "estimator":
        model = EstimatorModel(content[1])
        model.name_, model.fitted_, model.choices_ = content
        return model
    if kind == "pair-features":
        features: Any = PairFeatures()
        vars(features).update(content)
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
        matrix = sparse.csr_matrix(content[0], shape=content[1])
        matrix.check_format(full_check=True)
        return matrix
    require("content", kind == "sklearn" and content[0].startswith("sklearn."))
    module, name, arguments, state = content
    require("estimator", _is_from_sklearn(owner := getattr(importlib.import_module(module), name)))
    return _tree(owner(*arguments), state) if name == "Tree" else _estimator(owner, state)


def _tree(tree: Any, state: dict[str, Any]) -> Any:
    """Fill a decision tree, having checked that each path through it ends in a leaf."""
    nodes = state["nodes"]
    at = np.flatnonzero(nodes["left_child"] != -1)
    children, columns = np.array([nodes["left_child"], nodes["right_child"]]), nodes["feature"][at]
    descends = (at < children[:, at]) & (children[:, at] < len(nodes))
    is_read = (columns >= 0) & (columns < tree.n_features)
    require("tree", state["node_count"] == len(nodes) > 0, descends.all(), is_read.all())
    tree.__setstate__(state)
    return tree


def _estimator(owner: Any, state: dict[str, Any]) -> Any:
    """Rebuild an estimator that any scikit-learn from 1.6 on has fitted."""
    import sklearn

    # A parameter that is newer than the file takes its default.
    added = {name: p.default for name, p in inspect.signature(owner).parameters.items()}
    if "_label_binarizer" in state:  # until 1.8, a ridge classifier had its classes only there
        added["classes_"] = state["_label_binarizer"].classes_
    fitted = owner.__new__(owner)
    fitted.__setstate__(added | state | {"_sklearn_version": sklearn.__version__})
    fitted._stored_state = state

    # Trees, neighbours, k-means and libsvm predict in native code, which trusts these shapes.
    if "tree_" in state:
        require("tree", fitted.tree_.n_features == fitted.n_features_in_)
    for name in state.keys() & {"_fit_X", "cluster_centers_"}:
        require(name, state[name].shape[0], state[name].shape[1] == fitted.n_features_in_)
    if state.keys() >= {"_fit_X", "_y"}:
        require("_y", len(fitted._y) == fitted._fit_X.shape[0] == fitted.n_samples_fit_)
        if "classes_" in state and fitted._y.ndim == 1:
            require("_y", np.isin(fitted._y, range(len(fitted.classes_))).all())
    if "_dual_coef_" in state:
        counts, kept = fitted._n_support, fitted.support_vectors_
        n, k = len(fitted.support_), len(counts)
        pairs, (rows, width) = k * (k - 1) // 2, fitted.shape_fit_
        require(
            "support vector machine",
            k > 1 and ("classes_" not in state or (counts.min() >= 0 and counts.sum() == n)),
            fitted._dual_coef_.size == (k - 1) * n and len(fitted._intercept_) == pairs,
            len(fitted._probA) == len(fitted._probB) in (0, pairs),
            np.isin(fitted.support_, range(rows)).all() and width == fitted.n_features_in_,
            kept.shape == ((0, 0) if fitted.kernel == "precomputed" else (n, width)),
        )
    return fitted


def _is_from_sklearn(owner: object) -> bool:
    from sklearn.base import BaseEstimator

    if not (isinstance(owner, type) and owner.__module__.startswith("sklearn.")):
        return False
    return issubclass(owner, BaseEstimator) or owner.__name__ == "Tree"
