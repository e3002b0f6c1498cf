"""The model file: a zip of `model.json` and numbered `.npy` arrays. It holds no pickle."""

import copy
import dataclasses
import hashlib
import io
import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from stsfinegrain._typing import PathLike
from stsfinegrain._version import __version__
from stsfinegrain.data.bundled_resources import TAGGER, VECTORS
from stsfinegrain.errors import InputError, StsError
from stsfinegrain.io.atomic import replacing
from stsfinegrain.io.files import check_version
from stsfinegrain.models.base import SimilarityModel
from stsfinegrain.models.catalog import MODELS
from stsfinegrain.models.ensemble.model import Ensemble
from stsfinegrain.models.ensemble.regressor import Regressor
from stsfinegrain.models.general.model import Head
from stsfinegrain.models.neural import hub, pretrained
from stsfinegrain.normalizers.lemmatizers import SUFFIX_MODEL, SUFFIX_PREFIX_MODEL
from stsfinegrain.preprocessing.preprocessor import Preprocessor
from stsfinegrain.preprocessing.resources import checksum
from stsfinegrain.scoring.stored_values import decode, encode, require

FORMAT = "stsfinegrain-model"
VERSION = 3
_HEADER = "model.json"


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
                require("format", header["format"] == FORMAT)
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
        require("scale", low < high, np.isfinite([low, high, *line]).all())
        require("model", isinstance(contents["predictor"], SimilarityModel | Head))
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
