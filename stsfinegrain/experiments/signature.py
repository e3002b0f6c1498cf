"""A one-line record of all that could change a result."""

import hashlib
import marshal
import pickle
import secrets
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import cloudpickle

from stsfinegrain._version import __version__
from stsfinegrain.errors import InputError
from stsfinegrain.models.adapters import Adapter
from stsfinegrain.models.base import SimilarityModel
from stsfinegrain.models.catalog import MODELS
from stsfinegrain.plugins import blaming, foreign_code
from stsfinegrain.preprocessing.pairs import Pair
from stsfinegrain.preprocessing.preprocessor import Preprocessor
from stsfinegrain.preprocessing.resources import FILE_OPTIONS

_DIGITS = 12
_ALWAYS_NAMED = {"vectors": "bundled", "frequencies": "wordfreq"}


def make_signature(*parts: dict[str, Any]) -> str:
    """Join the fields as `name=value|name=value`, and add the version."""
    fields = {name: value for part in parts for name, value in part.items()}
    fields["version"] = __version__
    return "|".join(f"{name}={' '.join(str(value).split())}" for name, value in fields.items())


def fields_of(signature: str) -> dict[str, str]:
    """Split a signature into its fields."""
    return dict(field.partition("=")[::2] for field in signature.split("|"))


def model_fields(name: str, model: SimilarityModel) -> dict[str, Any]:
    """Describe a model: its parameters, and a hash of any code or files that are not ours."""
    fields = {"model": name}
    if isinstance(model, Adapter):  # no name or repr tells two lambdas apart
        fields["code"] = short_hash([_pickle_hash(model), *_sources(model.code())])
    else:
        if params := model.get_params():
            fields["params"] = ",".join(f"{key}:{value}" for key, value in params.items())
        if code := list(_sources([type(model)])):
            fields["code"] = short_hash(code)
    with blaming(type(model)):
        checksums = model.external_resources()
    if any(checksums.values()):
        fields["files"] = short_hash(checksums)
    return fields


def scorer_fields(scorer: Any) -> dict[str, Any]:
    """Describe a ready scorer by a hash of its content, and of its model's code if a plug-in's."""
    try:
        content = scorer.signature
    except (AttributeError, InputError):  # it is no `Scorer`, or one that cannot be saved
        content = _pickle_hash(scorer)
    model = [MODELS.get(scorer.model)] if scorer.model in MODELS.names() else []
    code = list(_sources([type(scorer), *model]))
    return {"scorer": content[:_DIGITS]} | ({"code": short_hash(code)} if code else {})


def preprocessing_fields(pairs: Sequence[Pair]) -> dict[str, Any]:
    """Describe how the pairs were prepared: the options off their defaults, and what came out.

    Where several preprocessors made them, an option lists each of its values.
    """
    sentences = [sentence for pair in pairs for sentence in (pair.a, pair.b)]
    descriptions = [batch.description for batch in dict.fromkeys(s.batch for s in sentences)]
    changed = {}
    for name, default in Preprocessor().get_params().items():
        values = list(dict.fromkeys(description[name] for description in descriptions))
        if values != [default]:
            digits = _DIGITS if name in FILE_OPTIONS else None
            changed[name] = "+".join(str(value)[:digits] for value in values)
    outcome = [sentence.tokens for sentence in sentences]
    if "tagger" in changed:  # its name alone would not show that its code has changed
        outcome += [sentence.tags for sentence in sentences]
    return {"normalizer": "", **_ALWAYS_NAMED, **changed, "tokens": short_hash(outcome)}


def short_hash(value: object) -> str:
    """Return the first digits of the SHA-256 of a value's `repr`."""
    return hashlib.sha256(repr(value).encode(errors="surrogatepass")).hexdigest()[:_DIGITS]


def _sources(parts: Iterable[Any]) -> Iterable[bytes]:
    """Yield a plug-in's source, with that of the modules which it has imported from beside it."""
    files = set()
    for code in (code for part in parts for code in foreign_code(part)):
        if Path(code.co_filename).is_file():
            files.add(Path(code.co_filename))
        else:
            yield marshal.dumps(code)
    folders = {file.parent for file in files if not file.parent.name.endswith("-packages")}
    imported = (
        getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values())
    )
    files.update(
        Path(file) for file in imported if folders and file and Path(file).parent in folders
    )
    yield from (file.read_bytes() for file in sorted(files) if file.is_file())


def _pickle_hash(value: object) -> str:
    """Hash any object. One that cannot be pickled gets a new hash each time, so is not reused."""
    digest = hashlib.sha256()
    try:
        cloudpickle.dump(value, SimpleNamespace(write=digest.update))
    except (pickle.PicklingError, TypeError):
        return secrets.token_hex()
    return digest.hexdigest()
