"""Each system's training, as a recipe for the one loop."""

from collections.abc import Sequence
from itertools import permutations, product
from pathlib import Path

import numpy as np

from xsum.config import Supervised, Unsupervised
from xsum.lexicon.table import Lexicon
from xsum.records import KINDS, fields
from xsum.tokens.store import Split
from xsum.tokens.vocab import Ids, Vocabulary
from xsum.training.batches import Batch, Draw, Transform
from xsum.training.gloss import Gloss
from xsum.training.objectives import (
    BackTranslation,
    Cycle,
    Discrimination,
    Generation,
    Objective,
    Reconstruction,
    Summarization,
)
from xsum.training.recipe import Recipe, Term, Update

_MOST_VALIDATED = 500


class Material:
    """The token arrays as one model numbers them, and the ways in which recipes draw on them."""

    def __init__(self, folder: Path, vocabulary: Vocabulary, batch_size: int, pool: bool) -> None:
        self.vocabulary, self.batch_size = vocabulary, batch_size
        self.train, self.valid = Split.open(folder, vocabulary, pool)
        self.languages = vocabulary.languages
        self.directions = list(permutations(self.languages))
        self.within = [Summarization(f"{name}_text", f"{name}_summary") for name in self.languages]
        self.across = [Summarization(f"{a}_text", f"{b}_summary") for a, b in self.directions]
        self.glossed = [Summarization(f"{a}_gloss", f"{b}_summary") for a, b in self.directions]
        self.translations = [
            Summarization(f"{a}_{kind}", f"{b}_{kind}")
            for kind in KINDS
            for a, b in self.directions
        ]

    def draw(self, task: Summarization) -> Draw:
        return Draw(self.train, self.train.rows(*task.fields), task.fields, self.batch_size)

    def shares(self, groups: Sequence[Ids]) -> list[int]:
        """One batch, divided among these groups of records by their sizes."""
        return [-(-len(rows) * self.batch_size // sum(map(len, groups))) for rows in groups]

    def whole_records(self, *groups: tuple[str, Ids]) -> list[Draw]:
        """One batch with all fields, from groups of records that each have the named field."""
        sizes = self.shares([rows for _, rows in groups])
        return [
            Draw(self.train, rows, list(dict.fromkeys([field, *fields(self.languages)])), size)
            for (field, rows), size in zip(groups, sizes, strict=True)
        ]

    def crossing(self) -> list[Draw]:
        """A record that serves both directions is drawn once for both, and so is encoded once."""
        (first, forward), (second, backward) = (
            (task.source, self.train.rows(*task.fields)) for task in self.across
        )
        return self.whole_records(
            (first, np.intersect1d(forward, backward)),
            (first, np.setdiff1d(forward, backward)),
            (second, np.setdiff1d(backward, forward)),
        )

    def others(self, draws: Sequence[Draw], tasks: Sequence[Summarization]) -> list[Draw]:
        """A few of the tasks' records that these draws lack."""
        drawn, found = np.concatenate([draw.rows for draw in draws]), []
        for task in tasks:
            rest = np.setdiff1d(self.train.rows(*task.fields), drawn)
            size = int(np.ceil(min(0.25, len(rest) / len(drawn)) * self.batch_size))
            found.append(Draw(self.train, rest, task.fields, size))
        return found

    def glosses(self, lexicon: Lexicon) -> list[Transform]:
        """What gives a batch the fields that `glossed` reads, if there is a lexicon."""
        return [Gloss(lexicon, self.vocabulary)] if lexicon.entries else []

    def check(self, task: Summarization) -> tuple[Summarization, Batch]:
        sample = self.valid.sample(task.fields, _MOST_VALIDATED)
        return task, Batch(dict(zip(task.fields, sample, strict=True)))


def terms(name: str, weight: float, objectives: Sequence[Objective]) -> list[Term]:
    return [Term(name, weight, objective) for objective in objectives if weight]


def monolingual(name: str, data: Material, steps: int) -> Recipe:
    """Eq. 3 alone, as in line 1 of Algorithm 1."""
    draws, checks = list(map(data.draw, data.within)), list(map(data.check, data.within))
    return Recipe(name, steps, draws, [Update(terms("summ", 1, data.within))], checks)


def supervised(data: Material, settings: Supervised, lexicon: Lexicon | None = None) -> Recipe:
    """Eq. 15 for both languages, and word-by-word translations of the texts that have no other."""
    texts = [Reconstruction(f"{a}_text", f"{b}_text") for a, b in data.directions]
    glosses = data.glosses(lexicon) if lexicon and settings.lambda_lexicon else []
    update = Update(
        terms("xsumm", 1, data.across)
        + terms("summ", settings.lambda_summ, data.within)
        + terms("rec", settings.lambda_rec, texts)
        + terms("lexicon", settings.lambda_lexicon if glosses else 0, data.glossed)
    )
    draws, checks = data.crossing(), list(map(data.check, data.across))
    draws += data.others(draws, data.within if settings.lambda_summ or glosses else ())
    return Recipe("supervised", settings.steps, draws, [update], checks, glosses)


def unsupervised(pool: Material, settings: Unsupervised, lexicon: Lexicon) -> Recipe:
    """Lines 5 to 14 of Algorithm 1, and summaries of the lexicon's word-by-word translations."""
    judged = [(f"{language}_text", space) for language, space in product(pool.languages, repeat=2)]
    back = [BackTranslation(f"{a}_text", f"{a}_summary", via=b) for a, b in pool.directions]
    glosses = pool.glosses(lexicon) if settings.lambda_lexicon else []
    discriminators = Update(
        terms("dis", bool(settings.lambda_gen), [Discrimination(*pair) for pair in judged]),
        parts=["discriminators"],
        repeat=settings.dis_iters,
        rate=settings.dis_rate,
    )
    generators = Update(
        terms("summ", 1, pool.within)
        + terms("gen", settings.lambda_gen, [Generation(*pair) for pair in judged])
        + terms("cyc", settings.lambda_cyc, [Cycle(f"{a}_text", via=b) for a, b in pool.directions])
        + terms("back", settings.lambda_back, back)
        + terms("lexicon", settings.lambda_lexicon if glosses else 0, pool.glossed)
    )
    checks = list(map(pool.check, pool.within))
    for gloss in glosses:
        fixed = np.random.default_rng(0)
        checks = [
            (task, gloss(batch, fixed))
            for task, (_, batch) in zip(pool.glossed[::-1], checks, strict=True)
        ]
    draws = list(map(pool.draw, pool.within))
    return Recipe(
        "unsupervised", settings.steps, draws, [discriminators, generators], checks, glosses
    )


def translator(data: Material, steps: int) -> Recipe:
    """The same network as a translation model, on all that exists in both languages."""
    tasks = data.translations
    pairs = [(task.fields, data.train.rows(*task.fields)) for task in tasks[::2]]
    shares = data.shares([rows for _, rows in pairs])
    draws = [
        Draw(data.train, rows, names, size)
        for (names, rows), size in zip(pairs, shares, strict=True)
    ]
    return Recipe(
        "translator",
        steps,
        draws,
        [Update(terms("translation", 1, tasks))],
        list(map(data.check, tasks)),
    )
