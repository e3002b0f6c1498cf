"""How large a text may be. Matching two texts costs the product of their sizes."""

import re

from stsfinegrain.errors import InputError

MAX_TOKENS = 2_000
MAX_TOKEN_CHARACTERS = 1_000
MAX_TEXT_CHARACTERS = 100_000
MAX_LINE_CHARACTERS = 10_000_000

_WORD = re.compile(r"\w+(?:-\w+)*")


def check_text(text: str, where: str) -> None:
    """Refuse a text beyond the limits, with a message that starts with `where`."""
    if len(text) <= MAX_TOKEN_CHARACTERS:
        return
    pieces = text.split()
    longest = max(map(len, pieces), default=0)
    if longest > MAX_TOKEN_CHARACTERS:
        raise InputError(
            f"{where}: a token of {longest:,} characters, and the limit is "
            f"{MAX_TOKEN_CHARACTERS:,}. Remove it, or put spaces in it."
        )
    tokens = max(len(pieces), len(_WORD.findall(text)))  # punctuation parts words too
    for size, limit, unit in (
        (tokens, MAX_TOKENS, "tokens"),
        (len(text), MAX_TEXT_CHARACTERS, "characters"),
    ):
        if size > limit:
            raise InputError(
                f"{where}: a text of {size:,} {unit}, and the limit is {limit:,}. "
                "Split it into sentences or paragraphs."
            )
