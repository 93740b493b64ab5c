"""The product's own timings, on the outputs of `dvc repro`: python -m benchmarks.timings"""

import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.scoring import timed
from stages import CORPUS, LEXICONS, MODELS, REPORTS, TOKENS
from xsum import Summarizer, config
from xsum.files import read_jsonl, write_json, write_jsonl
from xsum.lexicon.table import Lexicon
from xsum.model import folder
from xsum.model.device import keep_freed_memory
from xsum.training import systems
from xsum.training.batches import batches
from xsum.training.objectives import Summarization
from xsum.training.stepper import Stepper


def seconds(work: Callable[[], Any]) -> float:
    """The median of three runs, after one that fills the caches."""
    times = []
    for _ in range(4):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return median(times[1:])


def commands(text: str) -> dict[str, float]:
    """Seconds for each command on next to no input."""
    with tempfile.TemporaryDirectory() as name:
        record = {"zh_text": text, "en_summary": "Query instances"}
        write_jsonl(file := Path(name, "test.jsonl"), [record])
        write_jsonl(Path(name, "train.jsonl"), [record | {"zh_text": "本接口用于查询实例。"}])
        lines = [
            "--help",
            f"check {name}",
            f"score {file} {file} --field en_summary",
            f"summarize {file} --to en",
            f"evaluate {MODELS}/supervised {name}",
        ]
        return {
            line.split()[0]: round(
                seconds(partial(timed, [sys.executable, "-m", "xsum.cli", *line.split()])), 2
            )
            for line in lines
        }


def steps(system: str, params: config.Params) -> dict[str, float]:
    """Milliseconds for a step, and for the cross-entropy passes alone that it must contain."""
    network = folder.load(MODELS / system).train()
    network.dropout = params.training.dropout
    data = systems.Material(
        TOKENS, network.vocabulary, params.training.batch_size, pool=system != "supervised"
    )
    lexicon = Lexicon.load(LEXICONS / system / "lexicon.tsv")
    if system == "supervised":
        recipe = systems.supervised(data, params.supervised, lexicon)
    else:
        recipe = systems.unsupervised(data, params.unsupervised, lexicon)
    last, some = (
        recipe.updates[-1],
        list(islice(batches(recipe.draws, recipe.transforms, 0, 0), 16)),
    )
    plain = replace(
        last, terms=[term for term in last.terms if isinstance(term.objective, Summarization)]
    )

    def milliseconds(stepper: Stepper) -> float:
        return round(
            1000 * seconds(lambda: [stepper(batch, 1e-5) for batch in some]) / len(some), 1
        )

    return {
        "step_ms": milliseconds(Stepper(network, recipe.updates, params.training)),
        "plain_passes_ms": milliseconds(Stepper(network, [plain], params.training)),
    }


def main() -> None:
    keep_freed_memory()
    params, summarizer = config.load(Path("params.yaml")), Summarizer.load(MODELS / "supervised")
    texts = [record["zh_text"] for record in read_jsonl(CORPUS / "test.jsonl")]
    results = {
        "command_seconds": commands(texts[0]),
        "texts_per_second": {
            "together": round(len(texts) / seconds(lambda: summarizer.summarize(texts, to="en"))),
            "one_at_a_time": round(
                100 / seconds(lambda: [summarizer.summarize([t], to="en") for t in texts[:100]])
            ),
        },
    } | {system: steps(system, params) for system in ("supervised", "unsupervised")}
    write_json(REPORTS / "timings.json", results)
    print((REPORTS / "timings.json").read_text())


if __name__ == "__main__":
    main()
