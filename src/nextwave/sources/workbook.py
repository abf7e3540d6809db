"""Excel and OpenDocument workbooks."""

import polars as pl
lazy import fastexcel

from nextwave.errors import NextwaveError
from nextwave.sources.header import HEAD_ROWS, find_header
from nextwave.sources.options import Options, asking, first_line, listing, quoted
from nextwave.sources.table import Table, headings


def read_workbook(data: bytes, options: Options) -> Table:
    """The sheet that was asked for, or else the one that names most of the wanted columns."""
    sheets = _sheets(data, options.sheet)
    headers = {name: find_header(s.head(HEAD_ROWS).rows(), options) for name, s in sheets.items()}
    if not headers:
        return Table(pl.LazyFrame())
    most = max(header.known for header in headers.values())
    name, *others = (name for name, header in headers.items() if header.known == most)
    if others:
        raise asking("sheet", f"The sheets {listing([name, *others])} could each be meant.")
    cells, header = sheets[name], headers[name]
    cells.columns = headings([None] * cells.width if header.row is None else cells.row(header.row))
    rows = cells.slice(header.data).lazy()
    return Table(rows, named=header.row is not None, text=True, first_row=header.data + 1)


def _sheets(data: bytes, wanted: str | int | None) -> dict[str, pl.DataFrame]:
    """Every cell as text, so that a column of both numbers and words loses neither."""
    try:
        book = fastexcel.read_excel(data)
        names = book.sheet_names
        if wanted is not None:
            known = {str(n): name for n, name in enumerate(names, 1)} | {n: n for n in names}
            if str(wanted) not in known:
                raise asking("sheet", f"There is no sheet {quoted(wanted)}, only {listing(names)}.")
            names = [known[str(wanted)]]
        sheets = (book.load_sheet(n, header_row=None, skip_rows=0, dtypes="string") for n in names)
        return {sheet.name: sheet.to_polars() for sheet in sheets if sheet.width}
    except fastexcel.FastExcelError as error:
        message = f"The workbook cannot be read: {first_line(error)}. Save it again, or as CSV."
        raise NextwaveError(message) from None
