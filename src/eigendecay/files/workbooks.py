"""Excel and OpenDocument workbooks."""

import csv
import io
from pathlib import Path

from python_calamine import CalamineWorkbook, CellError, SheetVisibleEnum

from eigendecay.files.errors import parsing, some


def workbook_as_csv(path: Path) -> bytes:
    """The one visible sheet that has cells, a row to a line. Formulas give their stored values."""
    merges = path.suffix.lower() != ".ods"
    with parsing("a workbook"), CalamineWorkbook.from_path(path) as book:
        shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        sheets = [book.get_sheet_by_name(name, load_merged_cells=merges) for name in shown]
    if not (sheets := [sheet for sheet in sheets if sheet.height]):
        raise ValueError("is empty")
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


def as_shown(cell: object) -> str:
    """A workbook has no integers, so the label 7 is stored as 7.0."""
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return cell.value if isinstance(cell, CellError) else " ".join(str(cell).splitlines())
