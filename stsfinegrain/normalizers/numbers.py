"""One spelling for each Serbian date, time and amount."""

import re

_MONTHS = (
    *("januara", "februara", "marta", "aprila", "maja", "juna"),
    *("jula", "avgusta", "septembra", "oktobra", "novembra", "decembra"),
)
MONTH = (
    r"(?:januar|februar|mart|april|maj|jun|jul|avgust|(?:septem|okto|novem|decem)ba?r)(?:a|u|om|i)?"
)
_DAY, _MONTH_NUMBER = r"(?P<d>0?[1-9]|[12]\d|3[01])", r"(?P<m>0?[1-9]|1[0-2])"
_YEAR = r"(?P<y>[12]\d{3})"
_START, _END = r"(?<![\w.,/:-])", r"(?![\w/-]|[.,]\d)"
_YEAR_ENDING = r"\.?(?: god(?:ine\b|\b\.?))?"
_DATES = [
    re.compile(_START + pattern, re.IGNORECASE)
    for pattern in (
        rf"{_DAY}(?:\. ?|[/-]){_MONTH_NUMBER}(?:\. ?|[/-]){_YEAR}{_END}{_YEAR_ENDING}",
        rf"{_YEAR}-{_MONTH_NUMBER}-{_DAY}{_END}",
        rf"{_DAY}(?:\. ?| )(?P<m>{MONTH})\b(?: {_YEAR}{_END}{_YEAR_ENDING})?",
    )
]
_TIME = re.compile(
    rf"{_START}([01]?\d|2[0-3])(?::|\.(?=\d\d ?(?:h\b|[čc]as|sat)))([0-5]\d)(?!\d)", re.IGNORECASE
)
_GROUPED = re.compile(
    r"(?<![\w.,:])[1-9]\d{0,2}(?:([. ])\d{3}(?:\1\d{3})*"
    r"|(?:,\d{3}){2,}|,\d{3}(?=\.\d))(?!\d)"  # a lone comma is the decimal mark
)
_DECIMAL = re.compile(r"(?<![\w.,])(\d+)[.,](\d+)(?![.,]?\d)")


def standardize(text: str) -> str:
    """Write each date, time and amount in one way.

    >>> standardize("07.06.2025. u 9.30 h") == standardize("7. jun 2025. godine u 09:30 h")
    True
    >>> standardize("85 000 ili 85.000,00 din, 3.5%")
    '85000 ili 85000 din, 3,5%'
    """
    for pattern in _DATES:
        text = pattern.sub(_date, text)
    text = _TIME.sub(lambda time: f"{int(time[1])}:{time[2]}", text)
    text = _GROUPED.sub(lambda number: re.sub(r"\D", "", number[0]), text)
    return _DECIMAL.sub(lambda n: n[1] if n[2] == "00" else f"{n[1]},{n[2]}", text)


def _date(match: re.Match[str]) -> str:
    month = match["m"].lower()
    name = _MONTHS[int(month) - 1] if month.isdigit() else month_name(month)
    return f"{int(match['d'])}. {name}" + (f" {match['y']}." if match["y"] else "")


def month_name(word: str) -> str:
    """Return one form for all the lowercase words that match `MONTH`."""
    return next(name for name in _MONTHS if name[:3] == word[:3])
