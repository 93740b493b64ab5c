"""The sheets, as the raters' spreadsheets saved them."""

import csv
import math
import tempfile
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from xsum.errors import UserError
from xsum.files import files_under
from xsum.rating.sheets import ASPECTS
from xsum.reading import tables
from xsum.reading.columns import Row
from xsum.reading.lines import Decoder, format_of

Ratings = NDArray[np.float64]
_COLUMNS = ("item", *ASPECTS)
_HINT = f"It needs the columns {', '.join(_COLUMNS)}."
# Ours, and what file managers and spreadsheets leave behind.
_NO_SHEETS = ("instructions.", ".", "~$", "desktop.ini", "thumbs.db")
_FOREIGN = "is not in the key. Mend it, or move the sheet to the folder that it came from."


def read(folder: Path, items: Sequence[str], decoder: Decoder) -> Ratings:
    """[raters, items, aspects], with NaN for a gap. A sheet without any rating is no rater."""
    raters, seen = [], dict[str, Path]()
    for file in files_under([folder]):
        if file.name.lower().startswith(_NO_SHEETS):
            continue
        order, ratings = _ratings(file, items, decoder)
        if not np.isnan(ratings).all():
            # Each rater has an order of their own, which a copy keeps in any format.
            for mark in (str(file.with_suffix("")).lower(), str((order, ratings.tolist()))):
                if (first := seen.setdefault(mark, file)) != file:
                    raise UserError(f"{first} and {file} are one rater's sheet. Keep one of them.")
            raters.append(ratings)
    if not raters:
        raise UserError(f"No sheet in {folder} holds a rating. Put the filled ones there.")
    return np.array(raters)


def _rows(file: Path, decoder: Decoder) -> Iterator[Row]:
    if format_of(file) in ("ods", "xls", "numbers"):
        raise UserError(f"{file} cannot be read. Save it as CSV or .xlsx, and remove this one.")
    if format_of(file) != "xlsx":
        yield from tables.rows(file, decoder, _COLUMNS.__contains__, _HINT, "csv")
        return
    import openpyxl

    try:
        sheet = openpyxl.load_workbook(file, data_only=True).worksheets[0]
    except BadZipFile, KeyError:
        raise UserError(f"{file} is not a whole workbook. Save it again.") from None
    with tempfile.TemporaryDirectory() as scratch:
        with (copy := Path(scratch, file.stem)).open("w", -1, "utf-8", newline="") as plain:
            # A line for each row, so that a message names the row.
            csv.writer(plain).writerows(
                ["" if cell is None else " ".join(str(cell).split()) for cell in row]
                for row in sheet.values
            )
        try:
            yield from _rows(copy, Decoder(decoder.languages, "utf-8"))
        except UserError as error:
            raise UserError(str(error).replace(str(copy), str(file))) from None


def _ratings(file: Path, items: Sequence[str], decoder: Decoder) -> tuple[list[str], Ratings]:
    """The sheet's items in its own order, and their ratings in that of `items`."""
    places = {item: place for place, item in enumerate(items)}
    ratings, seen = np.full((len(items), len(ASPECTS)), np.nan), list[str]()
    for line, row in _rows(file, decoder):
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
    return seen, ratings
