"""The visible text of HTML and Markdown."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

_MAY_BE_MARKUP = re.compile(r"[<&*_`~\[]")
# Before a number, > and the dashes are signs.
_BLOCK_MARKER = re.compile(r"^[ \t]*(?:(?:#{1,6}|[*•]|[>+](?![ \t]*\d))[ \t]+)+", re.MULTILINE)
_TIMES = re.compile(r"(?<=\d)\*(?=\d)")  # Markdown would read 2*3*4 as emphasis
_TAG_NAME = re.compile(r"</?(\w+)")
_INLINE_TAGS = "a abbr b code del em font i ins mark s small span strong sub sup u".split()  # noqa: SIM905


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
