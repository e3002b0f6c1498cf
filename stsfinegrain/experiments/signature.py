"""The record of all that could change a result. It keys the cache, and prints as the signature."""

import hashlib
import marshal
import pickle
import secrets
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from weakref import WeakKeyDictionary

import cloudpickle

from stsfinegrain._version import __version__
from stsfinegrain.errors import InputError
from stsfinegrain.models.adapters import Adapter, code_of, model_name, tuned_params
from stsfinegrain.models.base import SimilarityModel
from stsfinegrain.models.catalog import MODELS
from stsfinegrain.plugins import blaming, foreign_code
from stsfinegrain.preprocessing.pairs import Pair
from stsfinegrain.preprocessing.preprocessor import Preprocessor
from stsfinegrain.preprocessing.resources import FILE_OPTIONS
from stsfinegrain.scoring.scorer import Scorer

Record = dict[str, str]

DIGITS = 12
_ALWAYS_NAMED = {"vectors": "bundled", "frequencies": "wordfreq"}
_hashes: WeakKeyDictionary[Adapter, str] = WeakKeyDictionary()  # an adapter lasts for one run


def versioned(record: Record) -> Record:
    """Complete a record with the version, and put each of its values on one line."""
    return {name: " ".join(value.split()) for name, value in record.items()} | {
        "version": __version__
    }


def model_record(model: SimilarityModel) -> Record:
    """Describe a model: its parameters, and a hash of any code or files that are not ours."""
    record = {"model": model_name(model)}
    if isinstance(model, Adapter):  # no name or repr tells two lambdas apart
        if model not in _hashes:
            _hashes[model] = short_hash([_pickle_hash(model), *_sources(code_of(model))])
        record["code"] = _hashes[model]
    else:
        if params := model.get_params() | tuned_params(model):
            record["params"] = ",".join(f"{key}:{value}" for key, value in params.items())
        if code := list(_sources([type(model)])):
            record["code"] = short_hash(code)
    if grid := model.model_tags.param_grid:
        record["grid"] = short_hash(grid)
    with blaming(type(model)):
        checksums = model.external_resources()
    if any(checksums.values()):
        record["files"] = short_hash(checksums)
    return record


def scorer_record(scorer: Scorer) -> Record:
    """Describe a scorer by a hash of its content, and of its model's code if a plug-in's."""
    try:
        content = scorer.signature
    except InputError:  # it cannot be saved
        content = _pickle_hash(scorer)
    model = [MODELS.get(scorer.model)] if scorer.model in MODELS.names() else []
    code = list(_sources([type(scorer), *model]))
    return {"scorer": content[:DIGITS]} | ({"code": short_hash(code)} if code else {})


def preprocessing_record(pairs: Sequence[Pair]) -> Record:
    """Describe how the pairs were prepared: the options off their defaults, and what came out.

    Where several preprocessors made them, an option lists each of its values.
    """
    sentences = [sentence for pair in pairs for sentence in (pair.a, pair.b)]
    descriptions = [batch.description for batch in dict.fromkeys(s.batch for s in sentences)]
    changed = {}
    for name, default in Preprocessor().get_params().items():
        values = list(dict.fromkeys(description[name] for description in descriptions))
        if values != [default]:
            digits = DIGITS if name in FILE_OPTIONS else None
            changed[name] = "+".join(str(value)[:digits] for value in values)
    outcome = [sentence.tokens for sentence in sentences]
    if "tagger" in changed:  # its name alone would not show that its code has changed
        outcome += [sentence.tags for sentence in sentences]
    return {"normalizer": "", **_ALWAYS_NAMED, **changed, "tokens": short_hash(outcome)}


def pair_key(record: Record, pair: Pair, reads_texts: bool) -> str:
    """Return the key of a model's answer: a hash of its record, and of all that it can read."""
    sides: list[Any] = [pair.a.given, pair.b.given]
    for sentence in () if reads_texts else (pair.a, pair.b):
        options = sentence.batch.description
        sides += [options, sentence.tokens, options["tagger"] != "crf" and sentence.tags]
    return key_of(record, sides)


def key_of(*parts: object) -> str:
    """Return a hash that is long enough to name one piece of work among billions."""
    return short_hash(parts, 2 * DIGITS)


def short_hash(value: object, digits: int = DIGITS) -> str:
    """Return the first digits of the SHA-256 of a value's `repr`."""
    return hashlib.sha256(repr(value).encode(errors="surrogatepass")).hexdigest()[:digits]


def _sources(parts: Iterable[Any]) -> Iterable[bytes]:
    """Yield a plug-in's source, with that of the modules which it has imported from beside it."""
    files = set()
    for code in (function.__code__ for part in parts for function in foreign_code(part)):
        if Path(code.co_filename).is_file():
            files.add(Path(code.co_filename))
        else:
            yield marshal.dumps(code)
    folders = {file.parent for file in files if not file.parent.name.endswith("-packages")}
    for name, module in list(sys.modules.items()) if folders else ():
        file = getattr(module, "__dict__", {}).get("__file__")
        if file and Path(file).parent in folders and name not in ("__main__", "__mp_main__"):
            files.add(Path(file))
    yield from (file.read_bytes() for file in sorted(files) if file.is_file())


class _Content(cloudpickle.Pickler):
    """Leaves out the locks and connections of an API's client, and a tensor's address."""

    def reducer_override(self, value: Any) -> Any:
        if type(value).__module__ in ("_thread", "socket", "ssl"):
            return str, ()
        if type(value).__name__ in ("Tensor", "Parameter") and hasattr(value, "detach"):
            return str, (
                hashlib.sha256(value.detach().cpu().float().numpy().tobytes()).hexdigest(),
            )
        return super().reducer_override(value)


def _pickle_hash(value: object) -> str:
    """Hash any object. One that cannot be pickled gets a new hash each time, so is not reused."""
    digest = hashlib.sha256()
    try:
        _Content(SimpleNamespace(write=digest.update)).dump(value)
    except (pickle.PicklingError, TypeError):
        return secrets.token_hex()
    return digest.hexdigest()
