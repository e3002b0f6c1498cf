"""Numbers as people write them."""

import math
import re

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


def parse_number(text: str) -> float | None:
    """Read a finite number with a decimal point or comma, or return None.

    >>> parse_number(" 3,5"), parse_number("nan"), parse_number("1_0")
    (3.5, None, None)
    """
    plain = text.strip().replace(",", ".").replace("\N{MINUS SIGN}", "-")
    if _NUMBER.fullmatch(plain) and math.isfinite(number := float(plain)):
        return number
    return None
