"""The sheets, as the raters' spreadsheets saved them."""

import csv
import math
import tempfile
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from xsum.errors import UserError
from xsum.files import files_under
from xsum.rating.sheets import ASPECTS, RATER
from xsum.reading import tables
from xsum.reading.columns import Row, column_name
from xsum.reading.lines import Decoder, format_of

Ratings = NDArray[np.float64]
_COLUMNS = ("item", *ASPECTS)
_HINT = f"It needs the columns {', '.join(_COLUMNS)}."
# Ours, and what file managers and spreadsheets leave behind.
_NO_SHEETS = ("instructions.", ".", "~$", "desktop.ini", "thumbs.db")
_FOREIGN = "is not in the key. Mend it, or move the sheet to the folder that it came from."


class Sheet(NamedTuple):
    ratings: Ratings  # [items, aspects]
    marks: list[str]  # a copy of it has one of these too


def read(folder: Path, items: Sequence[str], decoder: Decoder) -> Ratings:
    """[raters, items, aspects], with NaN for a gap. A sheet without any rating is no rater."""
    raters, seen = [], dict[str, str]()
    for file in files_under([folder]):
        if file.name.lower().startswith(_NO_SHEETS):
            continue
        for name, rows in _tables(file, decoder):
            ratings, marks = _sheet(name, rows, items)
            if np.isnan(ratings).all():
                continue
            for mark in (name.replace(str(file), str(file.with_suffix(""))).lower(), *marks):
                if (first := seen.setdefault(mark, name)) != name:
                    raise UserError(
                        f"{first} and {name} are one rater's sheet. Keep one of them. If two "
                        f"people filled them, give each its own file name, and its own {RATER}."
                    )
            raters.append(ratings)
    if not raters:
        raise UserError(f"No sheet in {folder} holds a rating. Put the filled ones there.")
    return np.array(raters)


def _rows(file: Path, decoder: Decoder) -> list[Row]:
    return list(tables.rows(file, decoder, _COLUMNS.__contains__, _HINT, "csv"))


def _tables(file: Path, decoder: Decoder) -> Iterator[tuple[str, list[Row]]]:
    """A text file's rows, or those of each tab that has items, with a name for messages."""
    if format_of(file) in ("ods", "xls", "numbers"):
        raise UserError(f"{file} cannot be read. Save it as CSV or .xlsx, and remove this one.")
    if format_of(file) != "xlsx":
        yield str(file), _rows(file, decoder)
        return
    import openpyxl

    try:
        tabs = openpyxl.load_workbook(file, data_only=True).worksheets
    except BadZipFile, KeyError:
        raise UserError(f"{file} is not a whole workbook. Save it again.") from None
    listing = [t for t in tabs if "item" in (column_name(str(c)) for r in t.values for c in r)]
    for tab in listing or tabs[:1]:
        name = f"{file}, tab {tab.title}" if len(listing) > 1 else str(file)
        with tempfile.TemporaryDirectory() as scratch:
            with (copy := Path(scratch, "tab")).open("w", -1, "utf-8", newline="") as plain:
                # A line for each row, so that a message names the row.
                csv.writer(plain).writerows(
                    ["" if cell is None else " ".join(str(cell).split()) for cell in row]
                    for row in tab.values
                )
            try:
                yield name, _rows(copy, Decoder(decoder.languages, "utf-8"))
            except UserError as error:
                raise UserError(str(error).replace(str(copy), name)) from None


def _sheet(file: str, rows: Sequence[Row], items: Sequence[str]) -> Sheet:
    places = {item: place for place, item in enumerate(items)}
    ratings, seen = np.full((len(items), len(ASPECTS)), np.nan), list[str]()
    for line, row in rows:
        item, *cells = (unicodedata.normalize("NFKC", row.get(n, "")).strip() for n in _COLUMNS)
        if (item := item.upper()) not in places or item in seen:
            raise UserError(
                f"{file}, line {line}: the item {item!r} "
                + ("stands twice. Remove one." if item in seen else _FOREIGN)
            )
        seen.append(item)
        for column, (aspect, cell) in enumerate(zip(ASPECTS, cells, strict=True)):
            try:
                value = float(cell.replace(",", ".")) if cell else math.nan
            except ValueError:
                value = 0
            if cell and not 1 <= value <= 5:
                raise UserError(
                    f"{file}, line {line}: the {aspect} of {item} is {cell!r}. "
                    "Give a number from 1 to 5, or leave it empty."
                )
            ratings[places[item], column] = value
    rated = ~np.isnan(ratings).all(0)
    if rated.any() and not rated.all():
        raise UserError(f"{file} has no rating under {[*ASPECTS][rated.argmin()]}. {_HINT}")
    named = {row.get(RATER, "").strip().lower() for _, row in rows} - {""}
    # Without that column, a copy still has its rater's own order and ratings.
    return Sheet(ratings, [*named, str((seen, ratings.tolist()))])
