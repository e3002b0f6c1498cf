"""A one-line record of all that could change a result."""

import hashlib
import marshal
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from stsfinegrain._version import __version__
from stsfinegrain.plugins import foreign_code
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


def model_fields(name: str, model: Any) -> dict[str, Any]:
    """Describe a model: its parameters, and a hash of any code or files that are not ours."""
    params = model.get_params()
    fields = {"model": name}
    if params:
        fields["params"] = ",".join(f"{key}:{value}" for key, value in params.items())
    if code := list(_sources(type(model))):
        fields["code"] = short_hash(code)
    if files := list(_named_files(params)):
        fields["files"] = short_hash(files)
    return fields


def preprocessing_fields(pairs: Sequence[Pair]) -> dict[str, Any]:
    """Describe how the pairs were prepared: the options off their defaults, and what came out."""
    description = pairs[0].a.batch.description
    defaults = Preprocessor().get_params()
    changed = {
        name: value[:_DIGITS] if name in FILE_OPTIONS else value
        for name, value in description.items()
        if value != defaults[name]
    }
    sentences = [sentence for pair in pairs for sentence in (pair.a, pair.b)]
    outcome = [sentence.tokens for sentence in sentences]
    if "tagger" in changed:  # its name alone would not show that its code has changed
        outcome += [sentence.tags for sentence in sentences]
    return {"normalizer": "", **_ALWAYS_NAMED, **changed, "tokens": short_hash(outcome)}


def short_hash(value: object) -> str:
    """Return the first digits of the SHA-256 of a value's `repr`."""
    return hashlib.sha256(repr(value).encode(errors="surrogatepass")).hexdigest()[:_DIGITS]


def _sources(model_class: type) -> Iterable[bytes]:
    """Yield a plug-in's source, with that of the modules which it has imported from beside it."""
    files = set()
    for code in foreign_code(model_class):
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


def _named_files(params: dict[str, Any]) -> Iterable[object]:
    """Notice a change in an encoder's folder, or in a file that a parameter points to."""
    for name, value in params.items():
        if isinstance(value, Path) or (name.endswith("encoder") and isinstance(value, str)):
            for file in sorted([Path(value), *Path(value).rglob("*")]):
                if file.is_file():
                    yield file.name, file.stat().st_size, file.stat().st_mtime_ns
