"""A run's systems in the paper's Tables 1, 2 and 7."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from xsum.config import EXTRACTIVE, FROM_SCRATCH, PIPELINES, UNIFIED
from xsum.metrics.table import HEADINGS, Metrics, stated
from xsum.records import as_list
from xsum.report.comparison import (
    DIFFERENCE,
    MEASURES,
    Scored,
    direction,
    legend,
    lines,
    referenced,
)
from xsum.report.tables import Cell, Table
from xsum.tasks import Task

Curve = list[dict[str, float]]
CASES = 5
# What each system learns from, in the order of the tables.
DATA: dict[str, str] = {
    "unified": "monolingual pool",
    "unified-clwe": "monolingual pool",
    "unsupervised": "monolingual pool",
    **{str(name): "no summaries" for name in EXTRACTIVE},
    "pipe-ts": "monolingual pairs",
    "pipe-st": "monolingual pairs",
    "pseudo": "cross-lingual pairs",
    "teacher-student": "pool, cross-lingual pairs, parallel texts",
    "cls-ms": "cross-lingual and monolingual pairs",
    "cls-mt": "cross-lingual pairs, parallel texts",
    "xlm": "cross-lingual pairs, monolingual and parallel texts",
    "supervised": "cross-lingual and monolingual pairs, parallel texts",
    "reinforced": "as supervised",
    "multitask": "as supervised, and auxiliary tasks",
}


class Case(NamedTuple):
    text: str
    references: list[str]
    outputs: list[tuple[str, str, float]]  # system, summary, ROUGE-1


@dataclass(frozen=True)
class Run:
    curves: Mapping[str, Curve]  # by phase or system; the own translator's too
    protocol: str
    translator: str
    notes: Sequence[str] = ()  # for each table
    aligned: Sequence[str] = ()  # the baselines whose lexicon comes from parallel texts

    def steps(self, phase: str) -> int:
        return int(curve[-1]["step"]) if (curve := self.curves.get(phase)) else 0

    def label(self, system: str, across: bool = True) -> list[str]:
        """Its name, data and steps. As in the paper, a star marks an outside translator."""
        warmed = system not in FROM_SCRATCH + EXTRACTIVE
        steps = f"{self.steps(system) + warmed * self.steps('warmup'):,}"
        if not across or system not in PIPELINES + EXTRACTIVE:
            more = system in self.aligned and "parallel" not in DATA[system]
            return [system, DATA[system] + "; parallel texts for the lexicon" * more, steps]
        if self.translator != "own":
            return [f"{system}*", f"{DATA[system]}; * translated by {self.translator}", steps]
        translating = f"{steps} + {self.steps('translator'):,}"
        return [system, f"{DATA[system]}; parallel texts for the translator", translating]

    def tables(self, task: Task, found: Mapping[str, Scored]) -> Iterator[Table]:
        scores, across = {s: own.rows for s, own in found.items()}, task.source != task.target
        monolingual = (*UNIFIED, "unsupervised", *(() if across else EXTRACTIVE))
        for title, base in (("With", "supervised"), ("Without", "unsupervised")):
            names = [system for system in DATA if (system in monolingual) == (base in monolingual)]
            labels = {name: self.label(name, across) for name in names if name in scores}
            against = base if base in labels and len(labels) > 1 else None
            if rows := lines(labels, scores, against):
                yield Table(
                    f"{title} parallel data, {direction(task)}",
                    ["System", "Data", "Steps", *MEASURES, *[DIFFERENCE] * bool(against)],
                    rows,
                    self._note(task, against),
                    left=2,
                )

    def _note(self, task: Task, base: str | None) -> str:
        note = f"{len(referenced(task)):,} test texts. {legend(base)} {stated(self.protocol)}."
        return " ".join([note, *self.notes])


def measures(metrics: Metrics) -> Table:
    rows = [
        [Cell(system), Cell(task)]
        + [Cell(f"{scores[name]:.2f}" if name in scores else "") for name in HEADINGS]
        for system, by_task in metrics.items()
        for task, scores in by_task.items()
    ]
    note = "Those within a language are included."
    return Table("All directions", ["System", "Direction", *HEADINGS.values()], rows, note, left=2)


def cases(task: Task, found: Mapping[str, Scored]) -> list[Case]:
    """Texts at even steps from the lowest mean ROUGE-1 to the highest, so none is picked."""
    records = [task.records[row] for row in referenced(task)]
    order = np.argsort(sum(own.rows[:, 0] for own in found.values()), kind="stable")
    places = np.unique(((np.arange(CASES) + 0.5) * len(order) / CASES).astype(int))
    return [
        Case(
            records[row][f"{task.source}_text"],
            as_list(records[row][f"{task.target}_summary"]),
            [(s, found[s].summaries[row], found[s].rows[row, 0]) for s in DATA if s in found],
        )
        for row in order[places[::-1]].tolist()
    ]
