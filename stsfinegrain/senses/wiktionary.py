"""Serbian synonyms from the Serbo-Croatian Wiktionary: candidates for a word, and links."""

import bz2
import hashlib
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from stsfinegrain.errors import InputError, ResourceError
from stsfinegrain.io.atomic import replacing
from stsfinegrain.io.downloads import Download, cache_dir
from stsfinegrain.normalizers.folding import fold
from stsfinegrain.senses.links import Link, Links
from stsfinegrain.senses.wordsets import headword

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

WIKTIONARY = Download(
    name="lexicons/SH-Wiktionary-Definitions.xml.bz2",
    address="putnich/sr-sh-nlp/a233645334143160d01cd5a0725dd22bcc85cb01/SH-Wiktionary/"
    "SH-Wiktionary-Definitions.xml.bz2",
    sha256="fc60bfc4f00962e983e2a10a2c7210867e1f069c7c06bd4d83d1ae129641cd6e",
    licence="CC BY-SA 3.0",
    citation="the Serbo-Croatian Wiktionary's contributors, as extracted in putnich/sr-sh-nlp.",
)
_LIST_SHA256 = "575e8ca3802ce6654de533d0a02cfd771507dc801f7e820a356d533eec69d84c"
_REMARK = re.compile(r"\([^()]*\)")
_PHRASE = re.compile(r"[^\W\d_]+([ -][^\W\d_]+)*")


def load_synonyms() -> dict[str, list[str]]:
    """Return each word's synonyms: those in its own entry, and then the words that list it."""
    listed = _listed_synonyms()
    both_ways = {word: dict.fromkeys(found) for word, found in listed.items()}
    for word, found in listed.items():
        for other in found:
            both_ways.setdefault(other, {})[word] = None
    return {word: list(found) for word, found in both_ways.items()}


def synonym_sets(words: Iterable[str]) -> dict[str, list[str]]:
    """Return the synonyms of each word, which may be in either script."""
    synonyms = load_synonyms()
    keys = {word: entry_key(headword(word)) for word in words}
    if missing := [word for word, key in keys.items() if key not in synonyms]:
        raise InputError(
            f"Wiktionary has no synonyms for '{missing[0]}'. Give its dictionary form, with "
            "diacritics, or your own candidates."
        )
    return {word: synonyms[key] for word, key in keys.items()}


def synonym_links(vocabulary: Collection[str]) -> Links:
    """Link each word to its synonyms, which are spelled as the vocabulary has them."""
    synonyms = load_synonyms()
    spellings: dict[str, list[str]] = {}
    for word in sorted(vocabulary):
        spellings.setdefault(entry_key(word), []).append(word)
    return {
        word: {same: Link(1.0) for other in synonyms[key] for same in spellings.get(other, [other])}
        for key, words in spellings.items()
        if key in synonyms
        for word in words
    }


def _listed_synonyms() -> dict[str, list[str]]:
    """Return each headword's synonyms. The XML takes seconds to parse, so its list is cached."""
    cached = cache_dir() / "lexicons" / "wiktionary-synonyms.txt"
    content = cached.read_bytes() if cached.is_file() else b""
    if hashlib.sha256(content).hexdigest() != _LIST_SHA256:
        listed = read_synonyms(WIKTIONARY.fetch())
        content = "\n".join(" ".join([word, *found]) for word, found in listed.items()).encode()
        with suppress(ResourceError), replacing(cached) as path:  # it only saves time
            path.write_bytes(content)
    return {word: found for word, *found in map(str.split, content.decode().split("\n"))}


def read_synonyms(path: Path) -> dict[str, list[str]]:
    """Return the synonyms of all of each headword's entries and senses, in the file's order."""
    from xml.etree.ElementTree import iterparse

    synonyms: dict[str, dict[str, None]] = {}
    with bz2.open(path) as file:
        for _, element in iterparse(file):
            if element.tag == "entry":
                word = entry_key(element.findtext("form/orth", ""))
                if word and (found := [other for other in _synonyms_in(element) if other != word]):
                    synonyms.setdefault(word, {}).update(dict.fromkeys(found))
                element.clear()
    return {word: list(found) for word, found in synonyms.items()}


def entry_key(text: str) -> str:
    """Return a dictionary's word or phrase without remarks, or "" if it is not only letters.

    >>> entry_key("Lansirati (u javnost)"), entry_key("živo biće"), entry_key("kao munja/blesak")
    ('lansirati', 'živo_biće', '')
    """
    plain = fold(_REMARK.sub(" ", text.replace("_", " "))).lower()
    return plain.replace(" ", "_") if _PHRASE.fullmatch(plain) else ""


def _synonyms_in(entry: "Element") -> Iterator[str]:
    for link in entry.iterfind(".//xr[@type='synonymy']/innerlink"):
        if link.text and not link.text.isspace() and (word := entry_key(link.text)):
            yield word
