"""Cells as people write them, turned into numbers and tidy text."""

import tomllib
from functools import cache
from importlib import resources

import polars as pl

from wardwatch_models.errors import InputError
from wardwatch_models.tables.header import column_key

_MISSING = ["", "-", "--", "?", "na", "n/a", "nan", "null", "none", "nil", "(empty)"]
_BOOLEANS = {"true": "1", "false": "0"}
_AMBIGUOUS = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"


def as_text(cells: pl.Series) -> pl.Series:
    """Trimmed text, and null for blanks. A whole number is written without a point, as a spreadsheet shows it."""
    if cells.dtype.is_nested() or cells.dtype == pl.Binary:
        return pl.Series(cells.name, [None] * len(cells), pl.String)
    if cells.dtype.is_float():
        return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if isinstance(cells.dtype, pl.Duration):
        cells = cells.to_physical()
    text = cells.cast(pl.String).str.strip_chars(" \t\r\n\0\u00a0\ufeff")
    sizes = text.str.len_bytes()
    if sizes.sum() != text.str.len_chars().sum():  # Normalising is slow, and ASCII needs none.
        text = text.str.normalize("NFC")
    return text.replace("", None) if sizes.min() == 0 else text


def uses_decimal_comma(frame: pl.DataFrame) -> bool | None:
    """Whether these cells write 12,5 for 12.5, or None if they do not tell."""
    columns = [column for column in frame if column.dtype == pl.String]
    if not columns:
        return None
    cells = pl.concat(column.head(2000) for column in columns)
    if not cells.str.contains("[.,]").any():
        cells = pl.concat(column.filter(column.str.contains("[.,]")).head(2000) for column in columns)
    cells = cells.drop_nulls().str.replace_all(r"\s", "")
    ambiguous = cells.str.contains(_AMBIGUOUS)
    clear = cells.filter(~ambiguous)
    commas = clear.str.contains(r"^[-+]?(\d+|\d{1,3}(\.\d{3})+),\d+([eE][-+]?\d+)?$").sum()
    points = clear.str.contains(r"^[-+]?((\d+|\d{1,3}(,\d{3})+)\.\d+([eE][-+]?\d+)?|\d{1,3}(,\d{3}){2,})$").sum()
    if commas or points:
        return commas > points
    doubtful = cells.filter(ambiguous & cells.str.contains(",", literal=True))
    if len(doubtful):
        raise InputError(
            f"cannot tell whether the comma in '{doubtful[0]}' marks decimals or thousands; "
            "write a point for decimals and nothing for thousands"
        )
    return None


def as_numbers(cells: pl.Series, decimal_comma: bool = False) -> tuple[pl.Series, pl.Series]:
    """The cells as Float64, and those that are neither a number nor a way of saying that there is none."""
    nothing = pl.Series(cells.name, [], pl.String)
    if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
        return cells.cast(pl.Float64), nothing
    if cells.dtype != pl.String:
        cells = as_text(cells)
    cell = pl.first()
    if decimal_comma:  # A point may then mark thousands.
        cell = pl.when(~cell.str.contains(".", literal=True)).then(cell.str.replace(",", ".", literal=True))
    numbers = cells.to_frame().select(cell.cast(pl.Float64, strict=False)).to_series()
    if numbers.null_count() == cells.null_count():
        return numbers, nothing
    places = (numbers.is_null() & cells.is_not_null()).arg_true()
    odd = cells.gather(places)
    tidy = odd.str.normalize("NFKC").str.strip_chars().str.to_lowercase().str.replace("\u2212", "-", literal=True)
    repaired = _unusual_numbers(tidy, decimal_comma)
    if column_key(cells.name).endswith(("port", "origp", "respp")):
        repaired = repaired.fill_null(service_ports(tidy))
    return numbers.scatter(places, repaired), odd.filter(repaired.is_null() & ~tidy.is_in(_MISSING))


def _unusual_numbers(tidy: pl.Series, decimal_comma: bool) -> pl.Series:
    cell = pl.first().str.replace(r"^\(([\d.,\s]+)\)$", "-$1").str.replace(r"^([\d.,\s]+)-$", "-$1")
    group = r"[. ']" if decimal_comma else r"[, ']"
    grouped = cell.str.contains(rf"^[-+]?[1-9]\d{{0,2}}({group}\d{{3}})+([.,]\d*)?$")
    cell = pl.when(grouped).then(cell.str.replace_all(group, "")).otherwise(cell)
    if decimal_comma:
        cell = cell.str.replace(",", ".", literal=True)
    hexadecimal = pl.first().str.extract(r"^0x([0-9a-f]{1,15})$").str.to_integer(base=16)
    number = pl.coalesce(cell.replace(_BOOLEANS).cast(pl.Float64, strict=False), hexadecimal.cast(pl.Float64))
    return tidy.to_frame().select(number).to_series()


def service_ports(names: pl.Series) -> pl.Series:
    """The ports of lower-case service names. The list is our own, so that every machine reads a file alike."""
    return names.replace_strict(_services(), default=None, return_dtype=pl.Float64)


@cache
def _services() -> dict[str, int]:
    return tomllib.loads(resources.files(__package__).joinpath("services.toml").read_text("utf-8"))
