"""Score the listed systems' summaries."""

import logging
from pathlib import Path

from stages import CORPUS, EXTRACTS, OUTPUTS, REPORTS, Stage, run
from xsum.config import EXTRACTIVE
from xsum.files import folder_aside, read_jsonl, skipped, write_json, write_jsonl
from xsum.metrics.evaluation import score
from xsum.metrics.table import Metrics, table
from xsum.tasks import tasks

log = logging.getLogger("xsum")


def main(stage: Stage) -> None:
    languages, protocol = stage.settings["languages"], stage.params.evaluation.protocol
    folders: dict[str, Path] = {
        s: (EXTRACTS if s in EXTRACTIVE else OUTPUTS) / s for s in stage.params.systems
    }
    metrics: Metrics = {system: {} for system, folder in folders.items() if not skipped(folder)}
    across = False
    with folder_aside(REPORTS / "summaries") as draft:
        for task in tasks(CORPUS, languages):
            across |= task.source != task.target and any(
                f"{task.target}_summary" in record for record in task.records
            )
            for system, by_task in metrics.items():
                if not (file := folders[system] / task.file(system)).exists():
                    continue  # extraction had no translator for this direction
                rows = list(read_jsonl(file))
                write_jsonl(draft / task.file(system), rows)
                if scores := score(task, [row["summary"] for row in rows], languages, protocol):
                    by_task[task.name] = scores
    write_json(REPORTS / "metrics.json", metrics)
    log.info(table(metrics, protocol))
    if not across:
        log.info("No score is across languages: no test record has a summary in the other one.")


if __name__ == "__main__":
    run(main)
