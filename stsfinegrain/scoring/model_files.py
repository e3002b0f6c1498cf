"""The model file: a zip of `model.json` and numbered `.npy` arrays. It never holds a pickle."""

import hashlib
import io
import json
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from stsfinegrain._typing import PathLike
from stsfinegrain._version import __version__
from stsfinegrain.data.bundled_resources import TAGGER, VECTORS
from stsfinegrain.errors import InputError, StsError
from stsfinegrain.io.atomic import replacing
from stsfinegrain.io.versions import check_version
from stsfinegrain.normalizers.edit_lemmatizers import SUFFIX_MODEL, SUFFIX_PREFIX_MODEL
from stsfinegrain.preprocessing.preprocessor import Preprocessor
from stsfinegrain.preprocessing.resources import checksum
from stsfinegrain.scoring.state import decode, encode

FORMAT = "stsfinegrain-model"
VERSION = 3
_HEADER = "model.json"
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, ImportError),
    *(ValueError, LookupError, TypeError, AttributeError),
)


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
    """Hash what `write_model` would store, less the release and the places of files."""
    header, arrays = _encoded(preprocessor, contents)
    options = header["preprocessing"] | header["checksums"]
    digest = hashlib.sha256(json.dumps([options, header["scorer"]]).encode())
    for array in arrays:
        digest.update(array.tobytes())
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


def read_model(path: PathLike, **moved: PathLike | None) -> tuple[Preprocessor, dict[str, Any]]:
    """Return what `write_model` stored. `moved` has the new paths of vectors or frequencies."""
    if not Path(path).is_file():
        raise InputError(f"{path}: no such file. Give one that `stsfinegrain train` wrote.")
    try:
        with Path(path).open("rb") as stream, zipfile.ZipFile(stream) as file:
            header = json.loads(file.read(_HEADER))
            if header["format"] != FORMAT:
                raise ValueError(f"its format is {header['format']}")
            check_version(header["version"], VERSION, "It")
            members = (io.BytesIO(file.read(f"{n}.npy")) for n in range(header["arrays"]))
            arrays = [np.load(member, allow_pickle=False) for member in members]
        options, contents = (
            {name: decode(value, arrays) for name, value in header[part].items()}
            for part in ("preprocessing", "scorer")
        )
        _check_bundled_resources(options, header["checksums"])
        _find_resources(options, header["checksums"], moved, Path(path).parent)
        return Preprocessor(**options), contents
    except StsError as error:
        raise type(error)(f"{path}: {error}") from error
    except PermissionError:
        raise
    except _DAMAGE as error:
        raise InputError(
            f"{path} is damaged, or is no model file ({error}). Copy it again, or train it anew."
        ) from error


def _bundled_resources(options: dict[str, Any]) -> dict[str, Path]:
    """Return the bundled files that these preprocessing options read, by their stored names."""
    lemmatizers = {"btagger-suffix": SUFFIX_MODEL, "btagger-suffix-prefix": SUFFIX_PREFIX_MODEL}
    files = {
        "bundled vectors": VECTORS if options["vectors"] is None else None,
        "bundled tagger": TAGGER if options["tagger"] == "crf" else None,
        "bundled lemmatizer": lemmatizers.get(options["normalizer"]),
    }
    return {name: file for name, file in files.items() if file}


def _check_bundled_resources(options: dict[str, Any], checksums: dict[str, str]) -> None:
    for name, file in _bundled_resources(options).items():
        if checksum(file) != checksums[name]:
            raise InputError(
                f"It was trained with other {name} data than this installation has in {file}. "
                "Install the release that wrote it, or train the model again."
            )


def _find_resources(
    options: dict[str, Any], checksums: dict[str, str], moved: dict[str, Any], folder: Path
) -> None:
    """Point the options at the files that the model was trained with, or at copies beside it."""
    for name, given in moved.items():
        if name not in checksums:
            if given:
                raise InputError(f"It was not trained with a file of {name}. Omit --{name}.")
            continue
        original = Path(options[name])
        places = [Path(given)] if given else [original, folder / original.name]
        found = [place for place in places if place.is_file()]
        options[name] = next((p for p in found if checksum(p) == checksums[name]), None)
        if options[name] is None:
            problem = f"{found[0]} has changed since" if found else f"{places[0]} is missing"
            raise InputError(
                f"It was trained with the {name} in {original.name}, and {problem}. "
                f"Give the original file with --{name} FILE, or train the model again."
            )
