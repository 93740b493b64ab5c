"""`xsum summarize`."""

import csv
import os
import sys
from collections.abc import Iterator, Sequence
from itertools import tee
from pathlib import Path
from typing import Any

from xsum.errors import UserError
from xsum.files import json_line
from xsum.languages import other, same_script
from xsum.model.device import keep_freed_memory
from xsum.reading import tables
from xsum.reading.columns import column_name, guarded
from xsum.reading.lines import STDIN, Decoder, format_of, label
from xsum.records import language_of
from xsum.summarize import Summarizer


def run(
    file: Path,
    to: str,
    source: str | None,
    model: Path,
    form: str | None,
    field: str | None,
    beam: int | None,
    batch_size: int | None,
    copy_bonus: float | None,
    encoding: str | None,
) -> None:
    keep_freed_memory()
    summarizer = Summarizer.load(model)
    decoder, form = Decoder(summarizer.languages, encoding), form or format_of(file)
    to, source = to.lower(), source and source.lower()
    if file == STDIN and os.isatty(0):
        batch_size = 1  # a person waits for each answer
    if field and form not in tables.TABLE_FORMATS:
        raise UserError(f"{label(file)} is read as plain text, which has no --field. Add --format.")
    if field and language_of(column_name(field)) in summarizer.languages:
        source = source or language_of(column_name(field))
    if form in tables.TABLE_FORMATS:
        rows = _rows(
            file, decoder, form, [field] if field else _columns(summarizer.languages, to, source)
        )
    else:
        rows = ((None, line) for line in decoder.lines(file))
    ids, texts = tee(rows)
    summaries = summarizer.stream(
        (text for _, text in texts), to, source, beam, batch_size, "Summarizing", copy_bonus
    )
    table = csv.writer(sys.stdout, delimiter="\t" if form == "tsv" else ",", lineterminator="\n")
    for number, (summary, (key, _)) in enumerate(zip(summaries, ids, strict=True)):
        if form in ("csv", "tsv"):
            table.writerows(
                [("id", "summary")] * (number == 0) + [(guarded(str(key)), guarded(summary))]
            )
        elif form in tables.TABLE_FORMATS:
            sys.stdout.write(json_line({"id": key, "summary": summary}).decode())
        else:
            print(summary)
        sys.stdout.flush()


def _columns(languages: Sequence[str], to: str, source: str | None) -> list[str]:
    """Where a row's text may stand, the likeliest first."""
    if source or to not in languages:
        return [f"{source}_text", "text"]
    # Only the script can show that a text is already in the language asked for.
    return [f"{other(to, languages)}_text", "text", *[f"{to}_text"] * (not same_script(languages))]


def _rows(
    file: Path, decoder: Decoder, form: str, columns: Sequence[str]
) -> Iterator[tuple[Any, str]]:
    names = list(map(column_name, columns))
    hint = f"The texts should be in {' or '.join(columns)}; choose another with --from or --field."
    for number, (line, row) in enumerate(
        tables.rows(file, decoder, names.__contains__, hint, form), 1
    ):
        text = next(
            (
                value
                for name in names
                if (value := row.get(name)) not in (None, "") and value == value
            ),
            "",
        )
        if not isinstance(text, str | int | float):
            raise UserError(
                f"{label(file)}, line {line}: the text is a {type(text).__name__}; "
                "make it a string."
            )
        yield tables.row_id(row, number), str(text)
