"""xlsx workbooks. openpyxl reads the cells and writes new workbooks.

A workbook is written back by editing its XML. A round trip through openpyxl would lose the stored
value of every formula, and whatever else openpyxl does not know, such as shapes.
"""

import html
import io
import posixpath
import re
import shutil
import zipfile
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import repeat
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.cell import WriteOnlyCell
from openpyxl.formula.translate import Translator
from openpyxl.utils import column_index_from_string, get_column_letter, range_boundaries

from stsfinegrain._typing import PathLike
from stsfinegrain.errors import InputError, warn
from stsfinegrain.io.cells import Cell, Edits, Placed, Row, as_cell, sampled, value_of
from stsfinegrain.io.columns import listed
from stsfinegrain.io.files import HEAD_SIZE, MAX_LINE_CHARACTERS, library_errors

_MOST_ROWS = 1_048_576
_MOST_CHARACTERS = 32_767
_LARGEST_EXACT_NUMBER = 10**15  # Excel would round a longer id
_MOST_BYTES_IN_A_ROW = 4 * MAX_LINE_CHARACTERS
_ESCAPE = re.compile("_x(00[01][0-9A-F]|005F|FFF[EF]|D[89A-F][0-9A-F]{2})_")
_NOT_FOR_XML = re.compile("[\0-\x08\x0b-\x1f\ufffe\uffff\ud800-\udfff]|_(?=x[0-9A-F]{4}_)")
_BECAME_VALUES = (
    "Formulas that refer to a dropped row became their stored values, or #REF! where they had none."
)
_KEEP_OLD_VALUES = (
    "Formulas that look beyond their own row keep the values that they had before rows were "
    "dropped, until a spreadsheet recalculates them."
)

_NS = r"(?:\w+:)?"  # some programs give every tag a prefix
_UP_TO_A_ROWS_END = re.compile(rf".*</{_NS}(?:row|si)>".encode(), re.DOTALL)
_MERGE = re.compile(r'mergeCell ref="([^"]+)"')
_UNCALCULATED = re.compile(rf"f(?: [^>]*/)?>(?:<{_NS}v ?/>|<{_NS}v></|</{_NS}c>)")
_CELLS = r"\$?[A-Z]{1,3}\$?\d+(?::\$?[A-Z]{1,3}\$?\d+)?|\$?\d+:\$?\d+|\$?[A-Z]{1,3}:\$?[A-Z]{1,3}"
_REFERENCE = re.compile(  # or a string or a name, to be passed over
    rf"(?<![\w.])(?:(?P<sheet>'(?:[^']|'')+'|[\w.\[\]]+)!)?(?P<cells>{_CELLS})(?![\w(!\[])"
    r"""|"[^"]*"|'[^']*'|\[[^\]]*\]"""
)


def _element(tags: str) -> re.Pattern[str]:
    """Match an element: its prefix, tag, attributes and content."""
    return re.compile(rf"<({_NS})({tags})\b([^>]*?)(?:/>|>(.*?)</\1\2>)", re.DOTALL)


_ROW, _CELL, _FORMULA, _VALUE = _element(r"row(?!>\d)"), _element("c"), _element("f"), _element("v")
_OTHER_FORMULA = _element(r"f|formula[12]?(?=>[^<])|sqref|definedName")
_ATTACHED = _element(
    "hyperlink|mergeCell|comment|threadedComment|conditionalFormatting|dataValidation|shape"
)
_HOLDS_CELLS = re.compile(r"(sheets/[^/]*|Strings)\.xml$")
_TELLS_OF_SHEETS = re.compile(r"workbook\.xml|Content_Types|charts/chart[^/]*\.xml$")
_EMPTY_LIST = re.compile(rf"<({_NS}(?:hyperlinks|mergeCells|dataValidations))\b[^>]*>\s*</\1>")
_OUTDATED = re.compile(
    rf"<{_NS}dimension [^>]*/>|<(?:Override|Relationship) [^>]*calcChain[^>]*>"
    r'|(?:(?<=mergeCells)|(?<=dataValidations)) count="\d+"'
)


class Workbook:
    """An open workbook, of which `sheet` is the one that holds the table.

    One that is not `is_xlsx` is a template or has macros, and would not open under the name .xlsx.
    """

    def __init__(self, content: bytes, path: PathLike) -> None:
        self.content, self.path, self.sheet = content, path, ""
        self._merges: dict[str, list[str]] = {}
        self._uncalculated = False
        with self._errors(), zipfile.ZipFile(io.BytesIO(content)) as archive:
            self.is_xlsx = b"ml.sheet.main+xml" in archive.read("[Content_Types].xml")
            for part in filter(_HOLDS_CELLS.search, archive.namelist()):
                for chunk in self._chunks(archive, part):
                    self._merges.setdefault(part, []).extend(_MERGE.findall(chunk))
                    self._uncalculated |= "f>" in chunk and bool(_UNCALCULATED.search(chunk))
            self._book = self._load(data_only=True)
        self._parts = {sheet.title: sheet._worksheet_path for sheet in self._book.worksheets}

    def choose_sheet(self, chosen: str | int | None, has_names: Callable[..., bool]) -> str:
        """Return the chosen sheet, or the first with known names, or with two columns."""
        titles, path = list(self._parts), self.path
        if chosen is not None:
            numbers = {str(number): title for number, title in enumerate(titles, 1)}
            if title := (numbers | {t.lower(): t for t in titles}).get(str(chosen).lower()):
                return title
            raise InputError(f"{path} has no sheet '{chosen}'. Choose from {listed(titles)}.")
        visible = [title for title in titles if self._book[title].sheet_state == "visible"]
        if len(visible) == 1:
            return visible[0]
        tops = {title: [row.cells for row in sampled(self.rows(title))[0]] for title in visible}
        filled = [title for title in visible if tops[title]]
        title = max(
            filled, key=lambda t: (has_names(tops[t]), len(tops[t][0]) > 1), default=titles[0]
        )
        if len(filled) > 1:
            message = f"{path} has {len(filled)} sheets, and '{title}' is read."
            warn(f"{message} Choose with `sheet=`.")
        return title

    def rows(self, title: str) -> Iterator[Row]:
        """Stream a sheet's rows that are not blank."""
        sample, rows = sampled(self._filled_rows(title))
        width = max((len(row.cells) for row in sample), default=0)
        for row in rows:
            width = max(width, len(row.cells))
            yield Row(row.line, row.cells + [as_cell(None)] * (width - len(row.cells)))

    def merges(self, title: str) -> dict[tuple[int, int], int]:
        """Return the last row of each merged cell, by its first row and its column from 1."""
        ranges = map(range_boundaries, self._merges.get(self._parts[title], []))
        return {(top, left): bottom for left, top, _, bottom in ranges if top != bottom}

    def write_back(
        self, output: Path, edits: Edits, names: list[str], column: int, headers: list[Row]
    ) -> None:
        """Copy the workbook, without the dropped rows and with cells added from `column` on."""
        added = {row.line: cells for row, cells in edits}
        lines = [row.line for row in headers]
        editor = _Editor(self, added | dict.fromkeys(lines, names), column, lines)
        with (
            self._errors(),
            zipfile.ZipFile(io.BytesIO(self.content)) as old,
            zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as new,
        ):
            own, sheets = self._own_parts(old), self._parts.values()
            for member in old.infolist():
                if (part := member.filename).endswith("calcChain.xml"):  # Excel makes it anew
                    continue
                with new.open(part, "w", force_zip64=member.file_size > 1 << 30) as file:
                    if part in own or part in sheets or _TELLS_OF_SHEETS.search(part):
                        chunks = editor.edited(self._chunks(old, part), part in own, part in sheets)
                        file.writelines(chunk.encode(errors="surrogateescape") for chunk in chunks)
                    else:
                        shutil.copyfileobj(old.open(member), file)

    def _own_parts(self, archive: zipfile.ZipFile) -> set[str]:
        """Return the sheet's XML, with that of its comments, drawings and tables."""
        folder, name = posixpath.split(part := self._parts[self.sheet])
        listing = f"{folder}/_rels/{name}.rels"
        links = archive.read(listing).decode() if listing in archive.namelist() else ""
        targets = re.findall(r'Target="([^"]+\.[xv]ml)"', links)
        return {part, *(posixpath.normpath(posixpath.join(folder, t)).lstrip("/") for t in targets)}

    def _filled_rows(self, title: str) -> Iterator[Row]:
        with self._errors():
            merges = self.merges(title)
            spread: dict[int, tuple[int, str]] = {}
            values = _all_rows(self._book[title])
            formulas = _all_rows(self._load(False)[title]) if self._uncalculated else repeat(())
            for number, (row, written) in enumerate(zip(values, formulas, strict=False), 1):
                cells = {c.column: _read_cell(c) for c in row if c.value is not None} if row else {}
                for cell in written:
                    if cell.data_type == "f" and row[cell.column - 1].data_type == "n":
                        cells.setdefault(cell.column, str(getattr(cell.value, "text", cell.value)))
                if cells and "".join(cells.values()).strip():
                    for column, cell in cells.items():
                        if last := merges.get((number, column)):
                            spread[column] = last, cell
                    cells |= {c: cell for c, (last, cell) in spread.items() if number <= last}
                    yield Row(number, [cells.get(c + 1, as_cell(None)) for c in range(max(cells))])

    def _load(self, data_only: bool) -> Any:
        return openpyxl.load_workbook(io.BytesIO(self.content), read_only=True, data_only=data_only)

    def _chunks(self, archive: zipfile.ZipFile, part: str) -> Iterator[str]:
        """Stream a part in pieces of whole rows, so that a huge cell is never in memory."""
        rest = b""
        with archive.open(part) as file:
            while block := file.read(HEAD_SIZE):
                if whole := _UP_TO_A_ROWS_END.match(block):
                    yield (rest + whole[0]).decode(errors="surrogateescape")
                    rest, block = b"", block[whole.end() :]
                if len(rest := rest + block) > _MOST_BYTES_IN_A_ROW:
                    raise InputError(
                        f"{self.path}: a row of over {_MOST_BYTES_IN_A_ROW:,} bytes in {part}. "
                        f"Shorten it: a cell holds {_MOST_CHARACTERS:,} characters."
                    )
        yield rest.decode(errors="surrogateescape")

    def _errors(self) -> AbstractContextManager[None]:
        problem = f"{self.path} is a zip archive, but not a readable xlsx workbook"
        return library_errors(problem, "Unpack it, or save the table as xlsx or CSV.")


def _all_rows(sheet: Any) -> Iterator[Any]:
    sheet.reset_dimensions()  # some programs state too few rows, and some far too many
    return sheet.iter_rows()


def _read_cell(cell: Any) -> str:
    value, style = cell.value, cell.number_format
    if isinstance(value, str):
        return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), value)
    if type(value) is int and not style.strip("0"):  # 7 is shown as 007
        return Cell(f"{value:0{len(style)}}", value, style)
    if isinstance(value, datetime) and value.time() == time() and "h" not in style.lower():
        value = value.date()
    return as_cell(value, style)


class _Editor:
    """Drops rows as a spreadsheet does: whatever refers to later rows moves up with them."""

    def __init__(
        self, book: Workbook, added: dict[int, Any], column: int, headers: list[int]
    ) -> None:
        self._book, self._added, self._column, self._headers = book, added, column, headers
        self._dropped = sorted(line for line, cells in added.items() if cells is None)
        self._merges = book.merges(book.sheet)
        self._carried: dict[int, tuple[int, str]] = {}  # merged cells that lost their first row

    def edited(self, chunks: Iterable[str], is_own: bool, is_sheet: bool) -> Iterator[str]:
        """Edit one part. In the table's own parts, a reference needs no sheet's name."""
        self._is_own, self._line = is_own, 0
        self._shared: dict[str, Any] = {}
        for chunk in chunks:
            end = 0
            for row in _ROW.finditer(chunk) if is_sheet else ():
                yield self._around_rows(chunk[end : row.start()]) + self._row(row)
                end = row.end()
            yield self._around_rows(chunk[end:])

    def _row(self, row: re.Match[str]) -> str:
        prefix, _, attributes, content = row.groups("")
        line = self._line = int(_attribute("r", attributes) or self._line + 1)
        if not self._is_own and not (self._dropped and _FORMULA.search(content)):
            return row[0]
        cells, column = {}, 0
        for cell in _CELL.finditer(content):
            letters = _attribute("r", cell[3]).rstrip("0123456789")
            column = column_index_from_string(letters) if letters else column + 1
            cells[column] = self._cell(cell, f"{get_column_letter(column)}{line}")
        if self._is_own:
            if (added := self._added.get(line, ())) is None:
                merged = (c for c in cells if (line, c) in self._merges)
                self._carried |= {c: (self._merges[line, c], cells[c]) for c in merged}
                return ""
            cells |= {c: cell for c, (last, cell) in self._carried.items() if line <= last}
            self._carried = {}
            style = _attribute("s", cells.get(self._column - 1, "")) * (line in self._headers)
            cells |= {
                c: _new_cell(cell, prefix, style) for c, cell in enumerate(added, self._column)
            }
            line -= bisect_left(self._dropped, line)
        placed = (f'<{prefix}c r="{get_column_letter(c)}{line}"{cells[c]}' for c in sorted(cells))
        attributes = _without("r|spans", attributes)
        return f'<{prefix}row r="{line}"{attributes}>{"".join(placed)}</{prefix}row>'

    def _cell(self, cell: re.Match[str], place: str) -> str:
        """Return a cell's XML from after its place, with its formula moved."""
        prefix, _, attributes, content = cell.groups("")
        if self._dropped and (formula := _FORMULA.search(content)):
            options, text = formula[3], html.unescape(formula[4] or "")
            if _attribute("t", options) == "shared":  # its cells no longer stand in step
                key, options = _attribute("si", options), _without("t|si|ref", options)
                if text:
                    self._shared[key] = Translator("=" + text, place)
                text = self._shared[key].translate_formula(place)[1:]
            moved = self._formula(text)
            value = _VALUE.search(content)
            stored = value[0] if value and value[4] else ""
            written = f"<{prefix}f{self._ranges(options)}>{html.escape(moved, False)}</{prefix}f>"
            rows = set(re.findall(r"(?<=[A-Z$])\d+|[!:]\$?[A-Z]+\b", text))
            if self._is_own and self._added.get(self._line, ()) is None:
                content = stored or written  # it may be merged with a row that stays
            elif moved.count("#REF!") > text.count("#REF!"):
                content = stored or written
                warn(_BECAME_VALUES)
            else:
                content = written + (value[0] if value else "")
                if stored and not (self._is_own and rows == {str(self._line)}):
                    warn(_KEEP_OLD_VALUES)
        return f"{_without('r', attributes)}>{content}</{prefix}c>"

    def _around_rows(self, xml: str) -> str:
        xml = _OUTDATED.sub("", xml)
        if not (self._dropped and xml):
            return xml
        if self._is_own:
            xml = _EMPTY_LIST.sub("", _ATTACHED.sub(self._attached, xml))
            xml = re.sub(r"<[^>]*ref=[^>]*>", lambda tag: self._ranges(tag[0]), xml)
            anchor = r"(?<=[<:][Rr]ow>)\d+"  # of a picture or a comment, from 0
            xml = re.sub(
                anchor, lambda n: str(int(n[0]) - bisect_right(self._dropped, int(n[0]))), xml
            )
        xml = _OTHER_FORMULA.sub(self._other_formula, xml)
        return re.sub(rf"<{_NS}calcPr\b(?![^>]*fullCalcOnLoad)", r'\g<0> fullCalcOnLoad="1"', xml)

    def _attached(self, element: re.Match[str]) -> str:
        """Drop a link, comment or rule with its rows, and a merge that has one cell left."""
        if shape := re.search(r"Row>(\d+)<", element[0]) if element[2] == "shape" else None:
            return element[0] * (self._added.get(int(shape[1]) + 1, ()) is not None)
        ranges = (_attribute("ref", element[3]) or _attribute("sqref", element[3])).split()
        left = [moved for moved, is_gone in map(self._moved, ranges) if not is_gone]
        is_one_cell = element[2] == "mergeCell" and len(set("".join(left).split(":"))) == 1
        return "" if ranges and (not left or is_one_cell) else element[0]

    def _ranges(self, attributes: str) -> str:
        def moved(ranges: re.Match[str]) -> str:
            found = list(map(self._moved, ranges[0].split()))
            return " ".join([cells for cells, is_gone in found if not is_gone] or [found[0][0]])

        return re.sub(r'(?<=ref=")[^"]+', moved, attributes) if self._is_own else attributes

    def _other_formula(self, element: re.Match[str]) -> str:
        if not element[4]:
            return element[0]
        # A rule's formula is written for its first row, and then holds for the next.
        moved = self._formula(html.unescape(element[4]), slides=self._is_own)
        tag = element[1] + element[2]
        return f"<{tag}{element[3]}>{html.escape(moved, False)}</{tag}>"

    def _formula(self, text: str, slides: bool = False) -> str:
        """Move a formula's references. One to dropped rows is #REF!, or `slides` to the next."""

        def move(reference: re.Match[str]) -> str:
            sheet = (reference["sheet"] or "").strip("'").replace("''", "'").lower()
            is_to_table = sheet == self._book.sheet.lower() if sheet else self._is_own
            if not (reference["cells"] and is_to_table):
                return reference[0]
            cells, is_gone = self._moved(reference["cells"])
            cells = "#REF!" if is_gone and not slides else cells
            return reference[0].removesuffix(reference["cells"]) + cells

        return _REFERENCE.sub(move, text)

    def _moved(self, cells: str) -> tuple[str, bool]:
        """Return a range in its new place, and whether all its rows are dropped."""
        rows = [int(number) for number in re.findall(r"\d+", cells)] or [1, _MOST_ROWS]
        first = rows[0] - bisect_left(self._dropped, rows[0])
        last = rows[-1] - bisect_right(self._dropped, rows[-1])
        numbers = iter((first, max(first, last)))
        return re.sub(r"\d+", lambda _: str(next(numbers)), cells), last < first


def _attribute(name: str, attributes: str) -> str:
    found = re.search(rf"""\s{name}=["']([^"']*)""", attributes.partition(">")[0])
    return found[1] if found else ""


def _without(names: str, attributes: str) -> str:
    return re.sub(rf"""\s(?:{names})=["'][^"']*["']""", "", attributes)


def _new_cell(cell: str, prefix: str, style: str) -> str:
    """Return an added cell's XML from after its place. Text is never stored as a formula."""
    value, style = value_of(cell), f' s="{style}"' if style else ""
    if not cell:
        return "/>"
    if type(value) in (int, float) and _has_sheet_type(value):
        return f"{style}><{prefix}v>{value}</{prefix}v></{prefix}c>"
    text = f'<{prefix}t xml:space="preserve">{html.escape(_sheet_text(cell), False)}</{prefix}t>'
    return f'{style} t="inlineStr"><{prefix}is>{text}</{prefix}is></{prefix}c>'


def write_workbook(output: Path, rows: Iterable[Placed]) -> None:
    """Write a new workbook."""
    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet("Sheet1")

    def stored(cell: str, where: str) -> Any:
        is_typed = cell and _has_sheet_type(value_of(cell))
        written = WriteOnlyCell(
            sheet, value_of(cell) if is_typed else _sheet_text(cell, where) or None
        )
        if not is_typed:
            written.data_type = "s"  # never a formula
        elif isinstance(cell, Cell) and isinstance(cell.style, str):
            written.number_format = cell.style
        return written

    try:
        for number, (where, cells) in enumerate(rows, 1):
            if number > _MOST_ROWS:
                raise InputError(f"{where}: xlsx holds {_MOST_ROWS:,} rows. Write CSV or Parquet.")
            sheet.append([stored(cell, where) for cell in cells])
    finally:  # after an error too, since only saving removes openpyxl's scratch file
        workbook.save(output)


def _sheet_text(cell: str, where: str = "An added cell") -> str:
    text = _NOT_FOR_XML.sub(lambda match: f"_x{ord(match[0]):04X}_", cell)
    if len(text) > _MOST_CHARACTERS:
        raise InputError(
            f"{where}: xlsx holds {_MOST_CHARACTERS:,} characters in a cell. Write CSV."
        )
    return str(text)


def _has_sheet_type(value: Any) -> bool:
    if isinstance(value, int | float | Decimal):
        return -_LARGEST_EXACT_NUMBER < value < _LARGEST_EXACT_NUMBER
    return isinstance(value, date | time | timedelta) and not getattr(value, "tzinfo", None)
