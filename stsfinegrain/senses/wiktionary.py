"""Serbian synonyms, from the Serbo-Croatian Wiktionary or the bundled thesaurus made from it."""

import bz2
import hashlib
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from xml.etree.ElementTree import iterparse

from stsfinegrain.errors import InputError, ResourceError, warn
from stsfinegrain.io.atomic import replacing
from stsfinegrain.io.downloads import Download, cache_dir
from stsfinegrain.normalizers.base import make_normalizer
from stsfinegrain.normalizers.dialects import as_ekavian
from stsfinegrain.normalizers.folding import fold, strip_diacritics
from stsfinegrain.normalizers.wordlist import THESAURUS, respell
from stsfinegrain.senses.links import Link, Links
from stsfinegrain.senses.wordsets import headword

WIKTIONARY = Download(
    name="lexicons/SH-Wiktionary-Definitions.xml.bz2",
    address="putnich/sr-sh-nlp/a233645334143160d01cd5a0725dd22bcc85cb01/SH-Wiktionary/"
    "SH-Wiktionary-Definitions.xml.bz2",
    sha256="fc60bfc4f00962e983e2a10a2c7210867e1f069c7c06bd4d83d1ae129641cd6e",
    licence="CC BY-SA 3.0",
    citation="the Serbo-Croatian Wiktionary's contributors, as extracted in putnich/sr-sh-nlp.",
)
_LIST_SHA256 = "b5c0f69db558ca6af7b2c3fb5ec45f8b91c9311de01ce61872d392e65efeb082"
_REMARK = re.compile(r"\([^()]*\)")
_PHRASE = re.compile(r"[^\W\d_]+([ -][^\W\d_]+)*")


def load_synonyms() -> dict[str, list[str]]:
    """Return each word's synonyms in Wiktionary: its own entry's, and then the words that list it.

    The XML takes seconds to parse, so the list is cached.
    """
    cached = cache_dir() / "lexicons" / "wiktionary-synonyms.txt"
    content = cached.read_bytes() if cached.is_file() else b""
    if hashlib.sha256(content).hexdigest() != _LIST_SHA256:
        listed = read_synonyms(WIKTIONARY.fetch())
        both_ways = {word: dict(found) for word, found in listed.items()}
        for word, found in listed.items():
            for other in found:
                both_ways.setdefault(other, {})[word] = None
        content = "\n".join(" ".join([word, *found]) for word, found in both_ways.items()).encode()
        with suppress(ResourceError), replacing(cached) as path:  # it only saves time
            path.write_bytes(content)
    return _entries(content)


def synonyms_of(word: str, *, bundled: bool = False) -> list[str]:
    """Return a word's synonyms in Wiktionary or in the `bundled` thesaurus, however it is typed."""
    entries = _entries(THESAURUS.read_bytes()) if bundled else load_synonyms()
    if (key := entry_key(headword(word))) in entries:
        return entries[key]
    usual = respell(as_ekavian(strip_diacritics(key)))
    for form in (usual, *make_normalizer("btagger-suffix-prefix").words([key, usual])):
        if form in entries:
            warn(f"'{word}' is looked up as '{form}'.")
            return entries[form]
    source = "The bundled thesaurus" if bundled else "Wiktionary"
    further = ", or look further with `wiktionary=True` or `vectors=`" if bundled else ""
    raise InputError(
        f"{source} has no synonyms for '{word}'. If that is its dictionary form, give your own "
        f"candidates{further}."
    )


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


def read_synonyms(path: Path) -> dict[str, dict[str, None]]:
    """Return the synonyms of all of each headword's entries and senses, in the file's order."""
    synonyms: dict[str, dict[str, None]] = {}
    with bz2.open(path) as file:
        for entry in (element for _, element in iterparse(file) if element.tag == "entry"):
            word = entry_key(entry.findtext("form/orth", ""))
            for link in entry.iterfind(".//xr[@type='synonymy']/innerlink"):
                if word and (other := entry_key(link.text or "")) not in ("", word):
                    synonyms.setdefault(word, {})[other] = None
            entry.clear()
    return synonyms


def entry_key(text: str) -> str:
    """Return a dictionary's word or phrase without remarks, or "" if it is not only letters.

    >>> entry_key("Lansirati (u javnost)"), entry_key("živo biće"), entry_key("kao munja/blesak")
    ('lansirati', 'živo_biće', '')
    """
    plain = fold(_REMARK.sub(" ", text.replace("_", " "))).lower()
    return plain.replace(" ", "_") if _PHRASE.fullmatch(plain) else ""


def _entries(content: bytes) -> dict[str, list[str]]:
    return {word: found for word, *found in map(str.split, content.decode().splitlines())}
