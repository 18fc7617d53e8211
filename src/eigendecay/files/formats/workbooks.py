"""Excel and OpenDocument workbooks."""

import csv
import io
import re
import zipfile
from pathlib import Path

from python_calamine import CalamineWorkbook, CellError, SheetVisibleEnum

from eigendecay.files.errors import parsing, some

FORMULA = re.compile(rb'<c r="(\w+)"[^>]*><f>[^<]*</f><v(?: ?/>|>0?<)')
NOTES = re.compile(r"\W*(read.?me|notes?|instructions?|about|info|help|legend|cover)\b", re.I)


def workbook_as_csv(path: Path) -> bytes:
    """The one visible sheet with a table, a row to a line. Formulas give their stored values."""
    merges = path.suffix.lower() != ".ods"
    with parsing("a workbook"), CalamineWorkbook.from_path(path) as book:
        shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        sheets = [book.get_sheet_by_name(name, load_merged_cells=merges) for name in shown]
        cell = path.suffix.lower() == ".xlsx" and uncalculated(path)
    if cell:
        raise ValueError(
            f"cell {cell} is a formula that was never calculated: open and save the file in a "
            "spreadsheet or, if the cell is meant as text, save it as CSV"
        )
    if not (sheets := [sheet for sheet in sheets if sheet.height]):
        raise ValueError("is empty")
    sheets = [sheet for sheet in sheets if not NOTES.match(sheet.name)] or sheets
    sheets = [sheet for sheet in sheets if min(sheet.height, sheet.width) > 1] or sheets
    if len(sheets) > 1:
        names = some(sheet.name for sheet in sheets)
        raise ValueError(f"has the sheets {names}: hide or remove all but one")
    (sheet,) = sheets
    cells = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    rows = [list(map(as_shown, row)) for row in cells]
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if merges else ():
        for row in rows[top : bottom + 1] if left < len(rows[0]) else ():
            row[left] = rows[top][left]
    text = io.StringIO()
    csv.writer(text).writerows(row[-sheet.width :] for row in rows)
    return text.getvalue().encode()


def uncalculated(path: Path) -> str | None:
    """A formula's cell, if its writer stored no result. It would read as blank or 0."""
    with zipfile.ZipFile(path) as archive:
        if b'fullCalcOnLoad="1"' not in archive.read("xl/workbook.xml"):
            return None
        sheets = (archive.read(n) for n in archive.namelist() if n.startswith("xl/worksheets/"))
        found = next(filter(None, map(FORMULA.search, sheets)), None)
    return found[1].decode() if found else None


def as_shown(cell: object) -> str:
    """A workbook has no integers, so the label 7 is stored as 7.0."""
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return cell.value if isinstance(cell, CellError) else " ".join(str(cell).splitlines())
