"""Whether a prepared corpus holds what the listed systems need."""

from collections.abc import Iterable, Sequence
from itertools import permutations
from typing import Any

from xsum.config import DIRECT, EXTRACTIVE, PIPELINES, SUPERVISED, Translation
from xsum.errors import UserError
from xsum.records import KINDS, KINDS_TRANSLATED

NO_PAIRS = "No training record has both a text and a summary."
NO_TEST = (
    "The corpus gives no test record. Add a test file, or more training records to cut one from."
)
Kinds = Sequence[set[str]]  # each is the fields that some records have


def has_pairs(summary: dict[str, Any]) -> bool:
    return any("summary" in kind for kind in summary["splits"].get("train", {}).get("kinds", ()))


def has_test(summary: dict[str, Any]) -> bool:
    return any(name.startswith("test") for name in summary["splits"])


def _kinds(summary: dict[str, Any], prefix: str) -> list[set[str]]:
    splits = (split for name, split in summary["splits"].items() if name.startswith(prefix))
    return [set(kind.split()) for split in splits for kind in split["kinds"]]


def _holds(kinds: Kinds, *choices: Iterable[str]) -> bool:
    return any(kind >= set(fields) for kind in kinds for fields in choices)


def _pair(source: str, target: str) -> list[str]:
    return [f"{source}_text", f"{target}_summary"]


def verify(
    summary: dict[str, Any],
    languages: Sequence[str],
    systems: Sequence[str],
    translation: Translation,
) -> None:
    kinds, directions = _kinds(summary, "train"), list(permutations(languages))
    trains = any(system not in EXTRACTIVE for system in systems)
    if trains and not has_pairs(summary):
        raise UserError(f"{NO_PAIRS} `xsum check` shows what the corpus holds.")
    if not has_test(summary):
        raise UserError(NO_TEST)
    needy = [system for system in systems if system in SUPERVISED + DIRECT]
    crossing = _holds(kinds, *(_pair(*direction) for direction in directions))
    if needy and not crossing and translation.fields == "none":
        raise UserError(
            f"The {needy[0]} system needs parallel records, with a text in one language and a "
            "summary in the other, and the training data has none. Add some, make them with "
            "translation.fields=both, or use -S 'systems=[unsupervised]'."
        )
    own = [_pair(name, name) for name in languages]
    texts, summaries = ([f"{name}_{kind}" for name in languages] for kind in KINDS)
    made = {f"{name}_{kind}" for name in languages for kind in KINDS_TRANSLATED[translation.fields]}
    filled = kinds + [kind | made for kind in kinds if _holds([kind], *own)]
    tested = [pair for pair in directions if _holds(_kinds(summary, "test"), _pair(*pair))]
    # A system needs one of the choices in each of its rows. The pool holds no translated text.
    for system, present, choices in [
        *(("unsupervised", kinds, [fields]) for fields in own),
        *(("pipe-st", filled, [_pair(source, source)]) for source, _ in tested),
        *(("pipe-ts", filled, [_pair(target, target)]) for _, target in tested),
        *((name, kinds, own) for name in (*PIPELINES, "cls-ms", "teacher-student")),
        ("cls-mt", filled, [texts, summaries]),
        ("teacher-student", filled, [[*texts, field] for field in summaries]),
    ]:
        if system in systems and not _holds(present, *choices):
            raise UserError(
                f"The {system} system needs training records with {' and '.join(choices[0])}, "
                f"and there are none. Add some, or take {system} out of systems."
            )
    borrowers = PIPELINES + (EXTRACTIVE if tested else ())
    translates = (trains and made) or any(system in borrowers for system in systems)
    if translates and translation.model == "own" and not _holds(kinds, texts, summaries):
        raise UserError(
            f"The own translator needs training records with {' and '.join(texts)}, "
            "and there are none. "
            "Add some, or set translation.model to a model on huggingface.co or a folder."
        )
