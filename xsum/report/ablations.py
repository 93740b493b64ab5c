"""The paper's Tables 5 and 6, with rows for what this project adds."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from xsum.metrics.table import stated
from xsum.report.comparison import DIFFERENCE, MEASURES, direction, legend, lines, scored
from xsum.report.tables import Table
from xsum.tasks import Task

BOTH = ("supervised", "unsupervised")
WHOLE = "the whole model"


class Ablation(NamedTuple):
    title: str
    changes: Sequence[str]  # as `dvc exp run -S` takes them
    systems: Sequence[str] = BOTH


ABLATIONS = {
    "whole": Ablation(WHOLE, []),
    "summ": Ablation("w/o summarization loss", ["supervised.lambda_summ=0"], ["supervised"]),
    "mappers": Ablation("w/o mappers", ["model.mappers=false"]),
    "cycle": Ablation("w/o cycle loss", ["unsupervised.lambda_cyc=0"], ["unsupervised"]),
    "back": Ablation("w/o back-translation loss", ["unsupervised.lambda_back=0"], ["unsupervised"]),
    "scalenorm": Ablation("w/o ScaleNorm", ["model.scalenorm=false"]),
    "warmup": Ablation("w/o warm-up and its steps", ["warmup.enabled=false"]),
    "share": Ablation("unshared encoder and decoder", ["model.share=false"]),
    "lexicon": Ablation("w/o lexicon", ["supervised.alignment=none", "unsupervised.lexicon=false"]),
    "glosses": Ablation(
        "w/o word-by-word translations",
        ["supervised.lambda_lexicon=0", "unsupervised.lambda_lexicon=0"],
    ),
    "pointer": Ablation("w/o pointer", ["model.pointer=false", "model.coverage=false"]),
    "restrict": Ablation("w/o restricted output layer", ["model.restrict=false"]),
    "names": Ablation("w/o help for names", ["training.hide_names=0", "decoding.name_bonus=0"]),
    "smoothing": Ablation("w/o label smoothing", ["training.label_smoothing=0"]),
    "muon": Ablation("Adam for Muon", ["training.optimizer=adam"]),
    "repeats": Ablation(
        "w/o care for repeats", ["decoding.no_repeat=0", "decoding.repeat_penalty=0"]
    ),
    "encoder": Ablation("w/o pretrained encoder", ["model.encoder=none", "model.fine_tune=false"]),
    "copying": Ablation("w/o bonus for copying", ["decoding.copy_bonus=0"]),
    "subwords": Ablation("w/o subwords", ["tokens.subwords=false"]),
}


def tables(runs: Mapping[str, Sequence[Path]], task: Task, protocol: str) -> Iterator[Table]:
    """From each ablation's folders of summaries, one for each seed."""
    for system in BOTH:
        seeds = {
            name: np.array([own.rows for own in found])
            for name, folders in runs.items()
            if (found := [own for path in folders if (own := scored(task, path, system, protocol))])
        }
        labels = {
            name: [ABLATIONS[name].title, " / ".join(f"{s:.1f}" for s in own[..., 0].mean(1))]
            for name, own in seeds.items()
        }
        if seeds:
            yield Table(
                f"Ablations of {system}, {direction(task)}",
                ["Model", "ROUGE-1 by seed", *MEASURES, DIFFERENCE],
                lines(labels, {name: own.mean(0) for name, own in seeds.items()}, "whole"),
                f"Each text's score is its mean over the seeds. {legend(WHOLE)} It does not cover "
                f"the spread between seeds. {stated(protocol)}.",
            )
