"""Blind rating sheets, and the key that says who wrote what."""

import csv
import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from string import ascii_uppercase

from xsum.files import write_json
from xsum.reading.columns import guarded
from xsum.records import as_list
from xsum.tasks import Task

ASPECTS = {
    "informativeness": "How much of the text's key content does the summary cover?",
    "conciseness": "How free is it of needless words?",
    "fluency": "How well does it read?",
}
KEY, SHEETS, REFERENCE, RATER = "key.json", "sheets", "reference", "rater"
INSTRUCTIONS = """Each row has a text and a summary. Rate the summary from 1 (worst) to 5 (best):

{}

Leave the other columns as they are. Save the sheet under its own name, as CSV or .xlsx.
"""


def write(
    folder: Path,
    task: Task,
    summaries: Mapping[str, Sequence[str]],
    texts: int,
    raters: int,
    seed: int,
) -> None:
    """Each rater gets the same items in another order. Equal summaries of a text are one item."""
    chance, field = random.Random(seed), f"{task.target}_summary"
    rows = [row for row, record in enumerate(task.records) if field in record]
    rows = rows or list(range(len(task.records)))
    # In each item's name, so that a sheet of another draw cannot pass for one of these.
    draw = random.Random(str((seed, texts, task, summaries))).choices(ascii_uppercase, k=4)
    key, groups = {}, list[list[list[str]]]()
    for number, row in enumerate(chance.sample(rows, min(texts, len(rows))), 1):
        record, writers = task.records[row], defaultdict(list)
        if field in record:
            writers[as_list(record[field])[0]].append(REFERENCE)
        for system, written in summaries.items():
            writers[written[row]].append(system)
        groups.append([])
        for place, summary in enumerate(chance.sample(list(writers), len(writers)), 1):
            item = f"{''.join(draw)}-T{number}S{place}"  # no spreadsheet takes it for a date
            key[item] = {"id": record["id"], "systems": writers[summary]}
            groups[-1].append([item, guarded(record[f"{task.source}_text"]), guarded(summary)])
    write_json(folder / KEY, {"format": 1, "direction": task.name, "items": key})
    (folder / SHEETS).mkdir()
    questions = "\n".join(f"  {name}: {question}" for name, question in ASPECTS.items())
    (folder / SHEETS / "instructions.md").write_text(INSTRUCTIONS.format(questions))
    for rater in range(1, raters + 1):
        # Excel reads UTF-8 only after a byte order mark.
        with (folder / SHEETS / f"rater-{rater}.csv").open(
            "w", -1, "utf-8-sig", newline=""
        ) as file:
            sheet = csv.writer(file)
            sheet.writerow(["item", "text", "summary", *ASPECTS, RATER])
            for group in chance.sample(groups, len(groups)):
                sheet.writerows(
                    [*row, *[""] * len(ASPECTS), rater] for row in chance.sample(group, len(group))
                )
