"""The model file: a zip of `model.json` and numbered `.npy` arrays.

It holds no pickle. Reading builds only the classes named here, and checks what native code reads.
"""

import copy
import dataclasses
import hashlib
import importlib
import inspect
import io
import json
import math
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from stsfinegrain._typing import PathLike
from stsfinegrain._version import __version__
from stsfinegrain.data.bundled_resources import TAGGER, VECTORS
from stsfinegrain.data.frequencies import Frequencies
from stsfinegrain.data.vectors import Vectors
from stsfinegrain.errors import InputError, StsError
from stsfinegrain.io.atomic import replacing
from stsfinegrain.io.files import check_version
from stsfinegrain.models.base import SimilarityModel
from stsfinegrain.models.catalog import MODELS, make_model
from stsfinegrain.models.ensemble.feature_sets import FEATURE_SETS, FeatureSet
from stsfinegrain.models.ensemble.model import Ensemble
from stsfinegrain.models.ensemble.regressor import Forest, KernelRidge, Projection, Regressor
from stsfinegrain.models.general.model import General, Head
from stsfinegrain.models.general.networks import Comparer, OnnxEncoder
from stsfinegrain.models.neural import hub, pretrained
from stsfinegrain.normalizers.lemmatizers import SUFFIX_MODEL, SUFFIX_PREFIX_MODEL
from stsfinegrain.preprocessing.preprocessor import Preprocessor
from stsfinegrain.preprocessing.resources import checksum

FORMAT = "stsfinegrain-model"
VERSION = 3
_HEADER = "model.json"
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


def write_model(
    path: PathLike, preprocessor: Preprocessor, contents: dict[str, Any], withhold: int
) -> None:
    """Store a scorer's contents. Files of vectors and frequencies go in by path and checksum."""
    header, arrays = _encoded(preprocessor, contents)
    with (
        replacing(path, withhold) as temporary,
        zipfile.ZipFile(temporary, "w", zipfile.ZIP_DEFLATED) as file,
    ):
        with file.open(_HEADER, "w") as member:
            member.write(json.dumps(header, allow_nan=False).encode())
        for number, array in enumerate(arrays):
            with file.open(f"{number}.npy", "w", force_zip64=array.nbytes > 1 << 30) as member:
                np.save(member, array, allow_pickle=False)


def content_hash(preprocessor: Preprocessor, contents: dict[str, Any]) -> str:
    """Hash what `write_model` would store, without the release and the places of files."""
    header, arrays = _encoded(preprocessor, contents)
    options = header["preprocessing"] | header["checksums"]
    digest = hashlib.sha256(json.dumps([options, header["scorer"]]).encode())
    for array in arrays:  # a tree's nodes as numbers, since their padding holds stray bytes
        digest.update(repr(array.tolist()).encode() if array.dtype.names else array.tobytes())
    return digest.hexdigest()[:12]


def _encoded(
    preprocessor: Preprocessor, contents: dict[str, Any]
) -> tuple[dict[str, Any], list[np.ndarray]]:
    options = preprocessor.get_params()
    checksums = {name: checksum(file) for name, file in _bundled_resources(options).items()}
    for name in ("vectors", "frequencies"):
        if isinstance(options[name], str | Path):
            checksums[name] = checksum(options[name])
            options[name] = str(Path(options[name]).resolve())
    arrays: list[np.ndarray] = []
    header = {
        "format": FORMAT,
        "version": VERSION,
        "written_by": __version__,
        "checksums": checksums,
        "preprocessing": {name: encode(value, arrays) for name, value in options.items()},
        "scorer": {name: encode(value, arrays) for name, value in contents.items()},
        "arrays": len(arrays),
    }
    return header, arrays


def read_model(
    path: PathLike, **moved: PathLike | None
) -> tuple[Preprocessor, dict[str, Any], dict[str, Any]]:
    """Return a file's preprocessor, its contents in today's version, and those as they were stored.

    `moved` has the new paths of vectors or frequencies.
    """
    if not Path(path).is_file():
        raise InputError(f"{path}: no such file. Give one that `stsfinegrain train` wrote.")
    with Path(path).open("rb") as stream, blaming_file(path):
        try:
            with zipfile.ZipFile(stream) as file:
                header = json.loads(file.read(_HEADER))
                _require("format", header["format"] == FORMAT)
                version = check_version(header["version"], VERSION, "It")
                members = (io.BytesIO(file.read(f"{n}.npy")) for n in range(header["arrays"]))
                arrays = [np.load(member, allow_pickle=False) for member in members]
            options, stored = (
                {name: decode(value, arrays) for name, value in header[part].items()}
                for part in ("preprocessing", "scorer")
            )
            _find_resources(options, header["checksums"], moved, Path(path).parent)
            contents = stored if version == VERSION else _migrated(stored)
        except StsError as error:
            raise type(error)(f"{path}: {error}") from error
        (low, high), line = stored["scale"], (stored["slope"], stored["intercept"])
        _require("scale", low < high, np.isfinite([low, high, *line]).all())
        _require("model", isinstance(contents["predictor"], SimilarityModel | Head))
        return Preprocessor(**options), contents, stored


@contextmanager
def blaming_file(
    path: PathLike | None, verdict: str = "is damaged, or is no model file"
) -> Iterator[None]:
    """Turn a failure of what was read from a model file into an error that names the file."""
    try:
        yield
    except (StsError, MemoryError, PermissionError):
        raise
    except Exception as error:  # each parser, ONNX Runtime and NumPy has errors of its own
        if path is None:
            raise
        reason = f"{type(error).__name__}: {error!s:.200}"
        raise InputError(f"{path} {verdict} ({reason}). Copy it again, or train anew.") from error


def _require(what: str, *conditions: Any) -> None:
    if not all(conditions):
        raise ValueError(f"its {what} is not valid")


def _migrated(stored: dict[str, Any]) -> dict[str, Any]:
    """Bring the contents of version 1 or 2 up to date."""
    model = _with_snapshots(stored["predictor"])
    if isinstance(model, Regressor):  # which stood for the whole of `ensemble`
        model = Ensemble(forest_share=model.forest_share)
        model.regressor_ = stored["predictor"]
    # Only a model that was stored inside an estimator got its texts in a fixed order.
    keeps_order = bool(MODELS.name_of(type(model))) and not model.model_tags.symmetric
    return stored | {"predictor": model, "keeps_order": keeps_order}


def _with_snapshots(value: Any) -> Any:
    """Pin each network of which version 1 has only the name, and a sample of its embeddings."""
    if type(value) in (list, tuple):
        return type(value)(map(_with_snapshots, value))
    if not isinstance(value, SimilarityModel):
        return value
    model: Any = copy.copy(value)
    vars(model).update({name: _with_snapshots(part) for name, part in vars(value).items()})
    if when_trained := vars(model).pop("encoder_checksum_", None):
        model.snapshot_ = hub.pin(model.encoder)
        table = pretrained.open_network(model.snapshot_)[0].get_input_embeddings().weight
        sample = table.detach().flatten()[:: max(1, table.numel() // 4096)].cpu().numpy()
        found = hashlib.sha256(sample.tobytes()).hexdigest()
        hub.check_unchanged(found, when_trained, model.encoder)
        if "regressor_" in vars(model):
            pinned = tuple(feature_set.pinned() for feature_set in model.feature_sets())
            model.regressor_ = dataclasses.replace(model.regressor_, feature_sets=pinned)
    return model


def _bundled_resources(options: dict[str, Any]) -> dict[str, Path]:
    """Return the bundled files that these preprocessing options read, by their stored names."""
    lemmatizers = {"btagger-suffix": SUFFIX_MODEL, "btagger-suffix-prefix": SUFFIX_PREFIX_MODEL}
    files = {
        "bundled vectors": VECTORS if options["vectors"] is None else None,
        "bundled tagger": TAGGER if options["tagger"] == "crf" else None,
        "bundled lemmatizer": lemmatizers.get(options["normalizer"]),
    }
    return {name: file for name, file in files.items() if file}


def _find_resources(
    options: dict[str, Any], checksums: dict[str, str], moved: dict[str, Any], folder: Path
) -> None:
    """Point the options at the files that the model was trained with, or at copies beside it."""
    for name, file in _bundled_resources(options).items():
        if checksum(file) != checksums[name]:
            raise InputError(
                f"It was trained with other {name} data than this installation has in {file}. "
                "Install the release that wrote it, or train the model again."
            )
    for name, given in moved.items():
        if name not in checksums:
            if given:
                raise InputError(f"It was not trained with a file of {name}. Omit `{name}=`.")
            continue
        original = Path(options[name])
        places = [Path(given)] if given else [original, folder / original.name]
        found = [place for place in places if place.is_file()]
        options[name] = next((p for p in found if checksum(p) == checksums[name]), None)
        if options[name] is None:
            problem = f"{found[0]} has changed since" if found else f"{places[0]} is missing"
            raise InputError(
                f"It was trained with the {name} in {original.name}, and {problem}. "
                f"Give the original file with `{name}=`, or train the model again."
            )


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
    _require("content", kind == "sklearn" and content[0].startswith("sklearn."))
    module, name, arguments, state = content
    _require("estimator", _is_from_sklearn(owner := getattr(importlib.import_module(module), name)))
    return _tree(owner(*arguments), state) if name == "Tree" else _estimator(owner, state)


def _tree(tree: Any, state: dict[str, Any]) -> Any:
    """Fill a decision tree, having checked that each path through it ends in a leaf."""
    nodes = state["nodes"]
    at = np.flatnonzero(nodes["left_child"] != -1)
    children, columns = np.array([nodes["left_child"], nodes["right_child"]]), nodes["feature"][at]
    descends = (at < children[:, at]) & (children[:, at] < len(nodes))
    is_read = (columns >= 0) & (columns < tree.n_features)
    _require("tree", state["node_count"] == len(nodes) > 0, descends.all(), is_read.all())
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
        _require("tree", fitted.tree_.n_features == fitted.n_features_in_)
    for name in state.keys() & {"_fit_X", "cluster_centers_"}:
        _require(name, state[name].shape[0], state[name].shape[1] == fitted.n_features_in_)
    if state.keys() >= {"_fit_X", "_y"}:
        _require("_y", len(fitted._y) == fitted._fit_X.shape[0] == fitted.n_samples_fit_)
        if "classes_" in state and fitted._y.ndim == 1:
            _require("_y", np.isin(fitted._y, range(len(fitted.classes_))).all())
    if "_dual_coef_" in state:
        counts, kept = fitted._n_support, fitted.support_vectors_
        n, k = len(fitted.support_), len(counts)
        pairs, (rows, width) = k * (k - 1) // 2, fitted.shape_fit_
        _require(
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
