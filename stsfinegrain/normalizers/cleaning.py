"""The `full` folding: one form for the ways in which people type, paste and convert a text.

Stored scorers name this folding, so a change to what it returns needs a new name.
"""

import hashlib
import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from typing import Any

from stsfinegrain.normalizers.folding import fold, transliterate
from stsfinegrain.normalizers.quantities import standardize
from stsfinegrain.normalizers.wordlist import rank

_WORD = re.compile(r"[^\W\d_]+")
_HALF_CONVERTED = re.compile(r"\b(?=\w*[а-яђјљњћџ])(?=\w*[qwxy])[а-яђјљњћџqwxy]+\b", re.IGNORECASE)
_LINK = re.compile(
    r"(?:\bhttps?://(?:www\.)?|\bwww\.)(\S*[^\s.,;:!?)\]\"'“”/])/?"
    r"|(?<![\w.+-])([\w.+-]+@\w[\w-]*(?:\.\w[\w-]*)+)",
    re.IGNORECASE,
)
_LINK_WORD = re.compile(r"#[0-9a-f]{12}")
_DASH = re.compile("[\u2012-\u2015\u2212]")
_EMOJI_MODIFIER = re.compile("[\ufe0e\ufe0f\U0001f3fb-\U0001f3ff]")
_EMOTICON = re.compile(r"(?<![\d:]):-?(?:(\)+)|\(+)(?!\w)")
_TRAILING_SIGN = re.compile(r"(?<![\w-])([^\W\d_]{1,2}|0)-(?=$|[\s.,;!?)])")  # a grade, as in A-
_CASE_ENDING = r"(?:j?[aeu]|i|j?[oe]m|ima|og|oj|ih|ak|j?[oe]v(?:[aeiou]|o[gmj]|i[hm]|ima)?)\b"
_KEPT_HYPHEN = re.compile(
    rf"((?<=\w)-(?={_CASE_ENDING})|(?<![\w.,%)-])(?<!\d )-(?=\d))|-+", re.IGNORECASE
)
_CAPITALS = re.compile(r"\b[A-ZČĆŠŽĐ]{2,}(?:\W+[A-ZČĆŠŽĐ]+\b)*\b")
_MAX_ACRONYM = 4
_SENTENCE_START = re.compile(r"(?:^|(?<=[^\W\d]{2}[.!?] ))[\"„“'(]*[^\W\d_]")
_MAY_BE_MARKUP = re.compile(r"[<&*_`~\[]")
# Before a number, > and the dashes are signs.
_BLOCK_MARKER = re.compile(r"^[ \t]*(?:(?:#{1,6}|[*•]|[>+](?![ \t]*\d))[ \t]+)+", re.MULTILINE)
_TIMES = re.compile(r"(?<=\d)\*(?=\d)")  # Markdown would read 2*3*4 as emphasis
_TAG_NAME = re.compile(r"</?(\w+)")
_INLINE_TAGS = "a abbr b code del em font i ins mark s small span strong sub sup u".split()  # noqa: SIM905


def clean(text: str, language: str = "sr") -> str:
    """Fold a text, and give its markup, links, dates, amounts, dashes and capitals one form.

    >>> clean("<b>ЛЕТ</b> ЗА НЕW YОРК, 07.06.2025.")
    'Let za new york, 7. juna 2025'
    >>> clean("Subotica–Sombor: –8, a u SAD-u 1.000 :)")
    'Subotica - Sombor: -8, a u SAD-u 1000 🙂'
    """
    text = strip_markup(text)
    if not text.isascii():
        text = _HALF_CONVERTED.sub(_converted, unicodedata.normalize("NFC", text))
        text = _EMOJI_MODIFIER.sub("", _DASH.sub("-", text))
    text = _without_shouting(_LINK.sub(lambda link: f" {_link_word(link)} ", fold(text)))
    if language == "sr":
        text = standardize(text)
    text = _EMOTICON.sub(lambda face: " 🙂" if face[1] else " 🙁", text)
    if "-" in text:
        text = _KEPT_HYPHEN.sub(lambda dash: dash[1] or " - ", _TRAILING_SIGN.sub(r"\1−", text))
    text = " ".join(text.split())
    return text.rstrip(".!… ") or text


def as_word(token: str) -> str:
    """Return a token of a cleaned text as a lowercase word or a symbol, or "" for punctuation.

    >>> [as_word(token) for token in ("Dr.", "300.", "👍👍", "%", "...")]
    ['dr', '300', '👍', '%', '']
    """
    if token.isalnum():
        return token.lower()
    if any(map(str.isalnum, token)):
        return token.lower().rstrip(".")
    is_symbol = unicodedata.category(token[0]) in ("Sm", "Sc", "So") or token[0] in "%‰#"
    return token[0] if is_symbol and token[0] not in "|~" else ""


def is_link(word: str) -> bool:
    """Tell whether a word of a cleaned text stands for a link or an e-mail address."""
    return _LINK_WORD.fullmatch(word) is not None


def links_by_word(text: str) -> dict[str, str]:
    """Return the links of a text as it was given, by the words that stand for them."""
    return {_link_word(link): link[0] for link in _LINK.finditer(fold(strip_markup(text)))}


def _link_word(link: re.Match[str]) -> str:
    """A hash, since two addresses that differ in one letter are not alike."""
    host, slash, path = (link[1] or link[2]).partition("/")
    return "#" + hashlib.sha256(f"{host.lower()}{slash}{path}".encode()).hexdigest()[:12]


def _converted(match: re.Match[str]) -> str:
    """A converter to Cyrillic leaves q, w, x and y, but x and y may also be strays for х and у."""
    word = match[0]
    by_sound = transliterate(word).upper() if word.isupper() else transliterate(word)
    return min(by_sound, fold(word), key=lambda reading: rank(reading.lower()))


def _without_shouting(text: str) -> str:
    """Lower the words in capitals, but for acronyms among ordinary words."""
    shouts = _LINK_WORD.sub("", text).isupper() and len(text) > _MAX_ACRONYM
    lowered = text.lower() if shouts else _CAPITALS.sub(_lowered_run, text)
    if lowered == text:
        return text
    return _SENTENCE_START.sub(lambda start: start[0].upper(), lowered)


def _lowered_run(run: re.Match[str]) -> str:
    is_acronyms = all(len(word) <= _MAX_ACRONYM for word in _WORD.findall(run[0]))
    return run[0] if is_acronyms else run[0].lower()


def strip_markup(text: str) -> str:
    """Drop tags, emphasis and link targets, and decode entities. An unknown tag stays as text.

    >>> strip_markup("<b>Lo&scaron;a</b> **godina** za [List<String>](http://example.org)")
    'Loša godina za List<String>'
    """
    text = _BLOCK_MARKER.sub("", text)
    if not _MAY_BE_MARKUP.search(text):
        return text
    (inline,) = _parser().parseInline(_TIMES.sub("×", text))
    return "".join(_visible(inline.children or []))


def _visible(tokens: list[Any]) -> Iterator[str]:
    for token in tokens:
        if token.type == "html_inline":
            name = _TAG_NAME.match(token.content)
            yield _tag_texts().get(name[1].lower(), token.content) if name else ""
        else:
            yield " " if token.type.endswith("break") else token.content


@cache
def _tag_texts() -> dict[str, str]:
    from markdown_it.common.html_blocks import block_names

    return dict.fromkeys([*block_names, "br", "img", "pre"], " ") | dict.fromkeys(_INLINE_TAGS, "")


@cache
def _parser() -> Any:
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable("strikethrough")
