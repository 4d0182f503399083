"""The table in an xlsx workbook."""

import io
import re
import zipfile

import fastexcel
import polars as pl

from wardwatch_models.errors import InputError
from wardwatch_models.tables.header import find_header, unique_names

LARGEST_UNPACKED = 1 << 30
MOST_CELLS = 50_000_000  # From A1 to the furthest cell: the reader holds empty cells too.


def read_workbook(content: bytes) -> pl.DataFrame:
    """The sheet with the most cells: the others are taken for notes."""
    _check_size(content)
    try:
        book = fastexcel.read_excel(content)
        heads = (
            book.load_sheet(name, header_row=None, skip_rows=0, n_rows=100, dtypes="string")
            for name in book.sheet_names
        )
        head = max(heads, key=lambda sheet: sheet.total_height * sheet.width, default=None)
        rows = [[cell or "" for cell in row] for row in pl.DataFrame(head).rows()] if head and head.width else []
        index = find_header(rows)
        if head is None or index is None:
            raise InputError("no row of column names was found")
        frame = _below(book, head.name, index) if index + 1 < len(rows) else pl.DataFrame(head).clear()
    except fastexcel.FastExcelError as error:
        raise InputError(f"not a readable xlsx workbook ({str(error).splitlines()[0]})") from None
    frame.columns = unique_names(rows[index])
    return frame[:, [n for n, cell in enumerate(rows[index]) if cell.strip() or frame[:, n].count()]]


def _below(book: fastexcel.ExcelReader, sheet: str, header: int) -> pl.DataFrame:
    frame = pl.DataFrame(book.load_sheet(sheet, header_row=None, skip_rows=header + 1, schema_sample_rows=None))
    # Beside text in one column, numbers come as text rounded to nine decimals.
    mixed = [cells for cells in frame if cells.dtype == pl.String and cells.cast(pl.Float64, strict=False).count()]
    if not mixed:
        return frame
    exact = pl.DataFrame(book.load_sheet(sheet, header_row=None, skip_rows=header + 1, dtypes="float"))
    return frame.with_columns(
        pl.when(cells.cast(pl.Float64, strict=False) != exact[cells.name])
        .then(exact[cells.name].cast(pl.String))
        .otherwise(cells)
        for cells in mixed
    )


def _check_size(content: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > LARGEST_UNPACKED:
            raise InputError(f"unpacks to more than {LARGEST_UNPACKED >> 20} MiB; save it as CSV")
        for sheet in (archive.read(name) for name in archive.namelist() if "worksheets/" in name):
            letters = max(set(re.findall(rb' r="([A-Z]{2,3})\d', sheet)), key=lambda s: (len(s), s), default=b"Z")
            width = sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
            height = max(map(int, re.findall(rb'row r="(\d{1,10})"', sheet)), default=0)
            if width * height > MOST_CELLS:
                raise InputError(f"a sheet spans more than {MOST_CELLS:,} cells; save it as CSV")
