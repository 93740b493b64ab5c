"""Systems side by side on one direction, with intervals and p-values."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from xsum.files import read_jsonl
from xsum.metrics.rouge import rouge_rows
from xsum.metrics.significance import Scores, intervals, p_values
from xsum.report.tables import Cell
from xsum.tasks import Task

MEASURES = ("ROUGE-1", "ROUGE-2", "ROUGE-L")
DIFFERENCE = "Δ ROUGE-1"
SIGNIFICANT = 0.01


class Scored(NamedTuple):
    """For the records that have a reference."""

    summaries: list[str]
    rows: Scores


def direction(task: Task) -> str:
    return f"{task.source}→{task.target}" + (f" on {task.test_set}" if task.test_set else "")


def referenced(task: Task) -> list[int]:
    return [row for row, record in enumerate(task.records) if f"{task.target}_summary" in record]


def scored(task: Task, folder: Path, system: str, protocol: str) -> Scored | None:
    if not (file := folder / task.file(system)).exists() or not (rows := referenced(task)):
        return None
    written = [line["summary"] for line in read_jsonl(file)]
    summaries = [written[row] for row in rows]
    references = [task.records[row][f"{task.target}_summary"] for row in rows]
    return Scored(summaries, rouge_rows(summaries, references, protocol, task.target))


def figures(rows: Scores, base: Scores | None) -> list[Cell]:
    """The three means with their 95% intervals, and then ROUGE-1's difference from the base."""
    chances = np.ones(len(MEASURES)) if base is None or rows is base else p_values(rows, base)
    stars = ["*" * bool(chance < SIGNIFICANT) for chance in chances]
    cells = [
        Cell(f"{mean:.2f}{star}", f"[{low:.1f}, {high:.1f}]")
        for mean, star, (low, high) in zip(rows.mean(0), stars, intervals(rows), strict=True)
    ]
    if base is None or rows is base:
        return cells if base is None else [*cells, Cell("")]
    difference = f"{(rows - base)[:, 0].mean():+.2f}".replace("-", "−")
    return [*cells, Cell(difference + stars[0], f"p = {chances[0]:.3f}")]


def lines(
    labels: Mapping[str, Sequence[str]], scores: Mapping[str, Scores], base: str | None
) -> list[list[Cell]]:
    """A row for each of the labelled names that has scores."""
    return [
        [*map(Cell, own), *figures(scores[name], scores[base] if base else None)]
        for name, own in labels.items()
        if name in scores
    ]


def legend(base: str | None) -> str:
    return "Brackets hold 95% intervals." + bool(base) * (
        f" A starred score has p < {SIGNIFICANT} for its difference from "
        f"{base}, by the paired bootstrap over test texts."
    )
