"""Workers' names, and the secrets of their links."""

import secrets
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import msgspec

from stsfinegrain.errors import InputError
from stsfinegrain.io.atomic import replacing
from stsfinegrain.io.rendering import to_json
from stsfinegrain.senses.crowd.files import read_document

_FORMAT = "stsfinegrain-crowd-links"
_VERSION = 1
_LONGEST_NAME = 60


class _Links(msgspec.Struct):
    secrets: dict[str, Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z0-9_-]{16,}\Z")]]


def worker_name(typed: str, known: Iterable[str] = ()) -> str:
    """Tidy a name. One that differs from a known one only in case is that one, not a second vote.

    >>> worker_name(" ana  ILIĆ ", ["Bora", "Ana Ilić"])
    'Ana Ilić'
    """
    name = _tidy(typed)
    if not (0 < len(name) <= _LONGEST_NAME and name.isprintable()):
        raise InputError(f"A worker's name needs 1 to {_LONGEST_NAME} printable characters.")
    return next((other for other in known if _tidy(other).casefold() == name.casefold()), name)


def invite(names: Iterable[str], path: Path) -> dict[str, str]:
    """Return a secret for each name. They are kept in a file, so that links outlive a restart."""
    hint = "Delete it, and send the workers their new links."
    kept = read_document(path, _FORMAT, _Links, hint).secrets if path.exists() else {}
    invited = {}
    for typed in names:
        name = worker_name(typed, kept)
        invited[name] = kept.setdefault(name, secrets.token_urlsafe(18))
    document = {"format": _FORMAT, "version": _VERSION, "secrets": kept}
    with replacing(path) as temporary:
        temporary.chmod(0o600)
        temporary.write_bytes(f"{to_json(document, indent=1)}\n".encode())
    return invited


def _tidy(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())
