"""Serbian dates, times and numbers: one spelling for each, and the values that words name."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from stsfinegrain.normalizers.folding import strip_diacritics

_MONTHS = (
    *("januara", "februara", "marta", "aprila", "maja", "juna"),
    *("jula", "avgusta", "septembra", "oktobra", "novembra", "decembra"),
)
_MONTH = (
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
        rf"{_DAY}(?:\. ?| )(?P<m>{_MONTH})\b(?: {_YEAR}{_END}{_YEAR_ENDING})?",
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
# The patterns are in spelling without diacritics, and cover cardinals, ordinals and collectives.
_ORDINAL = r"(?:i|a|o|e|u|og|oga|om|oj|im|ih|em|eg)"
_GROUP = r"(?:or(?:o|ic[aeiu]))"
_UNITS = {
    1: rf"jedan|jedn{_ORDINAL}|prv{_ORDINAL}",
    2: r"dva|dve|dvije|dvoje|dvojic[aeiu]|dveju|dvema",
    3: rf"tri|troje|trojic[aeiu]|trec{_ORDINAL}",
    4: rf"cetiri|cetv{_GROUP}|cetvrt{_ORDINAL}",
    7: rf"sedam|sedm(?:{_ORDINAL}|{_GROUP})",
    8: rf"osam|osm(?:{_ORDINAL}|{_GROUP})",
    100: r"sto|stotin[aeu]",
    200: r"dvesta|dvesto|dvjesto",
    300: r"trista|tristo",
    0: r"nul[aeiu]",
    0.5: r"pola",
}
_TEENS = enumerate(["jeda", "dva", "tri", "cetr", "pet", "ses", "sedam", "osam", "devet"], 11)
_TENS = enumerate(["dva", "tri", "cetr", "pe", "sez", "sedam", "osam", "deve"], 2)
_REGULAR: dict[int, str] = {
    **{5: "pet", 6: "sest", 9: "devet", 10: "deset"},
    **{n: f"{stem}naest" for n, stem in _TEENS},
    **{10 * n: f"{stem}deset" for n, stem in _TENS},
}
_HUNDREDS = enumerate(["cetiri", "pet", "sest?", "sedam", "osam", "devet"], 4)
_MULTIPLES = {1e3: r"hiljad[aeiu]|tisuc[aeu]", 1e6: r"mili(?:on|jun)a?", 1e9: r"milijard[aeiu]"}
_VALUES: dict[float, str] = {
    **{n: rf"{stem}(?:{_ORDINAL}|{_GROUP}|ak)?" for n, stem in _REGULAR.items()},
    **{100 * n: f"{stem}sto" for n, stem in _HUNDREDS},
    **_UNITS,
    **_MULTIPLES,
}
_NUMBER_WORD = re.compile("|".join(f"({pattern})" for pattern in _VALUES.values()))
# "Nedelja" is left out, since it is also a week.
_DAY_NAME = re.compile(r"(ponedelj|utor|cetvrt|pet)(?:ak|ka|ku|kom)|(sred|subot)(?:a|e|u|om)")
_MONTH_NAME = re.compile(_MONTH)
_DIGITS = re.compile(r"([-+]?\d{1,15}(?:,\d+)?)(?:-[a-z]+|:00)?")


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
    name = _MONTHS[int(month) - 1] if month.isdigit() else _month_name(month)
    return f"{int(match['d'])}. {name}" + (f" {match['y']}." if match["y"] else "")


def _month_name(word: str) -> str:
    """Return one form for all the lowercase words that match `_MONTH`."""
    return next(name for name in _MONTHS if name[:3] == word[:3])


class Quantity(NamedTuple):
    """A run of words, from `start` up to `end`, and the number, month or weekday that it names."""

    start: int
    end: int
    value: float | str


def quantities(words: Sequence[str]) -> Iterator[Quantity]:
    """Find the numbers, months and weekdays among the lowercase words of a standardized text.

    >>> [found.value for found in quantities("dve hiljade trista dinara od 1,5 miliona".split())]
    [2300.0, 1500000.0]
    """
    values = [value_of(word) for word in words]
    at = 0
    while at < len(words):
        value, end = values[at], at + 1
        if isinstance(value, float):
            value, end = _compound(values, words, at)
        is_lone_sto = end == at + 1 and words[at] in ("sto", "što")  # seldom a hundred
        if value is not None and not is_lone_sto:
            yield Quantity(at, end, value)
        at = end


def _compound(
    values: Sequence[float | str | None], words: Sequence[str], start: int
) -> tuple[float, int]:
    """Add up words such as "dvadeset pet hiljada", where each is smaller or a multiplier."""
    total, group, room = 0.0, 0.0, float("inf")
    for at in range(start, len(values)):
        value = values[at]
        if not isinstance(value, float):
            break
        is_word = words[at].isalpha()
        if is_word and value in _MULTIPLES and (group or at == start):
            total, group, room = total + (group or 1) * value, 0.0, value
        elif value == 100 and words[at].startswith("stotin") and 0 < group < 10:
            group, room = group * 100, 100
        elif at == start or (is_word and value < room):
            group += value
            room = 0 if not is_word or value < 20 else 10 if value < 100 else 100
        else:
            break
    else:
        at = len(values)
    return round(total + group, 9), at


@lru_cache(maxsize=1 << 15)
def value_of(word: str) -> float | str | None:
    """Return the number, month, weekday or code that one lowercase word names, if any."""
    if digits := _DIGITS.fullmatch(word):
        return float(digits[1].replace(",", "."))
    if any(map(str.isdigit, word)):
        return None if word.startswith("#") else word  # a time, a result or a code
    plain = strip_diacritics(word)
    if day := _DAY_NAME.fullmatch(plain):
        return day[1] or day[2]
    if _MONTH_NAME.fullmatch(plain):
        return _month_name(plain)
    number = _NUMBER_WORD.fullmatch(plain)
    return float(list(_VALUES)[(number.lastindex or 0) - 1]) if number else None
