"""The whole run on one page, and its tables as Markdown and LaTeX."""

from stages import AUXILIARY, CORPUS, MODELS, REPORTS, Stage, run
from xsum.files import read_json
from xsum.report import curves, page
from xsum.report.comparison import direction, scored
from xsum.report.results import Run, cases, measures
from xsum.report.tables import Table
from xsum.tasks import tasks

CURVES = (
    "Each system is validated on its own task: monolingual ones within a language, and "
    "unsupervised on word-by-word translations if it has a lexicon. Only like tasks compare."
)
ALIGNMENT = "The two languages' context representations, before and after the mapper."


def head_starts(settings: dict) -> list[str]:
    """What the systems know beyond the data and steps that the tables state."""
    notes, dictionary = [], AUXILIARY / "unsupervised/dictionary.json"
    if (encoder := settings["encoder"]) != "none":
        notes.append(f"The summarizers read with {encoder}, which may have seen parallel text.")
    if settings["init"]:
        notes.append("The summarizers go on from a saved model, whose data and steps are left out.")
    if dictionary.exists() and (pairs := len(read_json(dictionary))):
        notes.append(f"The unsupervised system was given a dictionary of {pairs:,} word pairs.")
    return notes


def main(stage: Stage) -> None:
    settings, systems = stage.settings, list[str](stage.params.systems)
    files = {name: REPORTS / f"curves/{name}.json" for name in ("warmup", *systems)}
    files["translator"] = MODELS / "translator/curve.json"
    trained = {name: c for name, file in files.items() if file.exists() and (c := read_json(file))}
    protocol = stage.params.evaluation.protocol
    results = Run(
        trained, protocol, settings["translator"], head_starts(settings), settings["aligned"]
    )
    tables, studies = list[Table](), []
    every = list(tasks(CORPUS, settings["languages"]))
    metrics = read_json(REPORTS / "metrics.json")
    judged = [task for task in every if any(task.name in own for own in metrics.values())]
    for task in [task for task in judged if task.source != task.target] or judged:
        found = {
            s: own for s in systems if (own := scored(task, REPORTS / "summaries", s, protocol))
        }
        tables += results.tables(task, found)
        studies.append((direction(task), task, cases(task, found)))
    pictures = {}
    if trained:
        pictures["Curves"] = curves.draw(trained), CURVES
    if trained.keys() & systems:
        pictures["Alignment"] = (REPORTS / "alignment.png").read_bytes(), ALIGNMENT
    title = f"xsum results: {settings['corpus']} corpus, seed {settings['seed']}"
    page.write(REPORTS, title, [*tables, measures(metrics)], pictures=pictures, studies=studies)


if __name__ == "__main__":
    run(main)
