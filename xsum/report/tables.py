"""A table of results, as Markdown and LaTeX. The page's template writes it as HTML."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "→": r"$\rightarrow$",
    "±": r"$\pm$",
    "−": "$-$",
    "α": r"$\alpha$",
    "Δ": r"$\Delta$",
} | {mark: f"\\{mark}" for mark in "&%$#_{}"}


class Cell(NamedTuple):
    text: str
    aside: str = ""  # in smaller type


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str
    left: int = 1  # so many columns hold words, and the others numbers

    def markdown(self) -> str:
        def line(cells: Sequence[str]) -> str:
            return f"| {' | '.join(cells)} |"

        lines = [
            line(list(map(_markdown, self.header))),
            line(["---"] * self.left + ["---:"] * (len(self.header) - self.left)),
            *(line([_markdown(" ".join(cell).strip()) for cell in row]) for row in self.rows),
        ]
        return "\n".join([f"## {_markdown(self.title)}", "", *lines, "", _markdown(self.note), ""])

    def latex(self) -> str:
        """It needs the packages booktabs and adjustbox."""

        def cell(text: str, aside: str = "") -> str:
            return (
                "{" + _latex(text) + "}" + (rf" {{\scriptsize {_latex(aside)}}}" if aside else "")
            )

        columns = "l" * self.left + "r" * (len(self.header) - self.left)
        lines = [
            r"\begin{table*}\centering\begin{adjustbox}{max width=\textwidth}",
            rf"\begin{{tabular}}{{{columns}}}\toprule",
            " & ".join(map(cell, self.header)) + r" \\ \midrule",
            *(" & ".join(cell(*own) for own in row) + r" \\" for row in self.rows),
            r"\bottomrule\end{tabular}\end{adjustbox}",
            rf"\caption{{{_latex(self.title)}. {_latex(self.note)}}}",
            r"\end{table*}",
        ]
        return "\n".join(lines) + "\n"


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*_|<\[])", r"\\\1", text)


def _latex(text: str) -> str:
    return text.translate(str.maketrans(_LATEX))
