"""`xsum check`: the pipeline's own preparation, with nothing kept but what it finds."""

import json
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from xsum.cli.folder import describe
from xsum.config import Translation
from xsum.corpus import sources
from xsum.corpus.needs import NO_PAIRS, NO_TEST, has_pairs, has_test, verify
from xsum.corpus.prepare import Finding, Preparation
from xsum.errors import UserError
from xsum.metrics.table import columns as aligned

_SHOWN = 10  # findings of each kind; --json gives all


def run(
    folder: Path,
    languages: Sequence[str] | None,
    columns: Sequence[str],
    as_json: bool,
    encoding: str | None,
) -> None:
    data = describe(folder, languages, columns, encoding)
    findings: dict[tuple[str, bool], list[Finding]] = defaultdict(list)

    def keep(finding: Finding) -> None:
        if len(alike := findings[finding.reason, finding.dropped]) < _SHOWN or as_json:
            alike.append(finding)

    preparation = Preparation(data.languages, keep)
    with tempfile.TemporaryDirectory() as scratch:
        preparation.run(sources.read(data, Path(scratch)), Path(scratch), data.holdout)
    summary, swapped = preparation.summary(), preparation.swapped_files()
    problems = swapped + [NO_PAIRS] * (not has_pairs(summary)) + [NO_TEST] * (not has_test(summary))
    summary["lacks"] = [] if problems else list(_lacks(summary, data.languages))
    if as_json:
        every = [finding._asdict() for alike in findings.values() for finding in alike]
        print(json.dumps(summary | {"problems": problems, "findings": every}, ensure_ascii=False))
    else:
        print(_counts(summary["splits"]), *problems, *summary["lacks"], sep="\n\n")
        for (reason, dropped), alike in findings.items():
            count = summary["dropped" if dropped else "doubtful"][reason]
            print(f"\n{reason}: {count:,} {'dropped' if dropped else 'kept'}")
            print(
                *(
                    f"  {f.file}, line {f.line}" + (f" ({f.detail})" if f.detail else "")
                    for f in alike
                ),
                sep="\n",
            )
        if not findings and not problems:
            print("\nNo faults found.")
    sys.exit(bool(problems or summary["dropped"]))


def _lacks(summary: dict[str, Any], languages: Sequence[str]) -> Iterator[str]:
    """Why one of the paper's two systems could not train on the records as they are."""
    untranslated = Translation(fields="none", model="own", steps=1, beam=1, batch_size=1)
    for system in ("supervised", "unsupervised"):
        try:
            verify(summary, languages, [system], untranslated)
        except UserError as error:
            yield str(error)


def _counts(splits: dict[str, Any]) -> str:
    rows = [["split", "field", "records", "mean characters", "longest"]]
    for split, about in splits.items():
        rows.append(
            [split + " (cut from train)" * about["held_out"], "", f"{about['records']:,}", "", ""]
        )
        rows += [
            [
                "",
                name,
                f"{field['records']:,}",
                f"{field['mean_characters']:,.1f}",
                f"{field['longest']:,}",
            ]
            for name, field in about["fields"].items()
        ]
    return aligned(rows, left=2)
