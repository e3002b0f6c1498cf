"""Finding a pretrained model's files, and pinning them by revision and checksum."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from stsfinegrain._typing import PathLike
from stsfinegrain.errors import InputError, ResourceError, import_extra
from stsfinegrain.io.downloads import is_offline
from stsfinegrain.preprocessing.resources import checksum

# The networks that this package names, and the revisions that it was measured with.
MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
LABSE = "sentence-transformers/LaBSE"
ENTAILMENT = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"
MULTILINGUAL_BERT = "google-bert/bert-base-multilingual-cased"
REVISIONS = {
    MINILM: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    LABSE: "836121a0533e5664b21c7aacc5d22951f2b8b25b",
    ENTAILMENT: "8adb042d524ecd5c26d3e3ba0e3fbcf7e2d0864c",
}
# Its sentence vector is its first piece through a dense layer, which is also its BERT's pooler.
POOLED = frozenset({LABSE})

_SETTINGS = ("*.json", "*.txt", "*.model", "*.codes")  # of the network and of its tokenizer
_WEIGHTS = ("*.safetensors", "pytorch_model*.bin")  # in the order in which transformers looks


@dataclass(frozen=True)
class Snapshot:
    """A model on the hub at one `revision`, or a folder, and the `checksum` of all its weights."""

    name: str
    revision: str | None
    checksum: str

    def folder(self) -> Path:
        """Return the folder with its files, having checked that the weights are the same."""
        folder = _download(self.name, self.revision) if self.revision else Path(self.name)
        if not folder.is_dir():
            raise ResourceError(
                f"The encoder's folder {folder} is missing. Restore it, or train the model again."
            )
        check_unchanged(_weights_checksum(folder), self.checksum, self.name)
        return folder

    def identity(self) -> str:
        """Return what a signature holds of it: `revision:checksum`."""
        return f"{self.content_key()[:12]}:{self.checksum[:12]}"

    def content_key(self) -> str:
        """Return a name for all that decides its output: the revision, or a hash of the files."""
        if self.revision:
            return self.revision
        settings = sorted(file for kind in _SETTINGS for file in self.folder().glob(kind))
        return _hash(self.checksum, *map(_file_checksum, settings))[:40]


def pin(encoder: "PathLike | Snapshot") -> Snapshot:
    """Find a folder, or fetch `name` or `name@revision` from the hub."""
    if isinstance(encoder, Snapshot):
        return encoder
    import_extra("torch", "neural")  # before a long download
    if (folder := Path(str(encoder))).is_dir():
        return Snapshot(str(folder.resolve()), None, _weights_checksum(folder))
    name, _, revision = str(encoder).partition("@")
    folder = _download(name, revision or REVISIONS.get(name))
    return Snapshot(name, folder.name, _weights_checksum(folder))


def pin_sentence_transformer(encoder: PathLike | Snapshot) -> Snapshot:
    """Like `pin`, but a bare name may be one of sentence-transformers' own, as in that library."""
    if isinstance(encoder, str) and "/" not in encoder and not Path(encoder).is_dir():
        with suppress(ResourceError):
            return pin(f"sentence-transformers/{encoder}")
    return pin(encoder)


def check_unchanged(found: str, when_trained: str, encoder: str) -> None:
    """Refuse an encoder other than the one that a model was trained with."""
    if found != when_trained:
        raise InputError(
            f"The encoder '{encoder}' has changed since this model was trained. "
            "Restore it, or train the model again."
        )


@lru_cache  # so that a branch stays at one revision while a process runs
def _download(name: str, revision: str | None) -> Path:
    download = import_extra("huggingface_hub", "neural").snapshot_download
    # In case the program imported it before this package could set the variable.
    vars(import_extra("huggingface_hub.constants", "neural"))["HF_HUB_DISABLE_TELEMETRY"] = True

    def fetch(*patterns: str) -> Path:
        options = {"allow_patterns": list(patterns), "ignore_patterns": ["onnx/*", "openvino/*"]}
        return Path(download(name, revision=revision, local_files_only=is_offline(), **options))

    try:
        if is_offline():  # another program may have cached fewer files than are fetched below
            folder = fetch("config.json")
        else:
            folder = fetch(*_SETTINGS, _WEIGHTS[0], f"[0-9]*/{_WEIGHTS[1]}")
            if not any(folder.glob(_WEIGHTS[0])):
                fetch(_WEIGHTS[1])
    except (OSError, ValueError) as error:
        reason = str(error).strip().split("\n")[0].removesuffix(".")
        if is_offline():
            reason = "it is not in the cache, and STSFINEGRAIN_OFFLINE forbids downloads"
        command = f"hf download {name}" + (f" --revision {revision}" if revision else "")
        raise ResourceError(
            f"The encoder '{name}' is not available: {reason}. Check its name, or download it "
            f"with `{command}`, or give its folder in place of its name."
        ) from error
    return folder


def _weights_checksum(folder: Path) -> str:
    """Hash the weights, with those of a sentence-transformers model's numbered modules."""
    files: list[Path] = []
    for part in (folder, *sorted(folder.glob("[0-9]*_*"))):
        files += next(filter(None, (sorted(part.glob(kind)) for kind in _WEIGHTS)), [])
    if not files:
        raise ResourceError(
            f"{folder} holds no encoder: it has no model.safetensors or pytorch_model.bin. "
            "Give a folder that was written by save_pretrained."
        )
    return _hash(*map(_file_checksum, files))


def _file_checksum(file: Path) -> str:
    status = file.stat()
    return _remembered_checksum(file, status.st_ino, status.st_size, status.st_ctime_ns)


@lru_cache
def _remembered_checksum(file: Path, *state: int) -> str:
    return str(checksum(file))


def _hash(*parts: str) -> str:
    return hashlib.sha256(" ".join(parts).encode()).hexdigest()
