"""`make ablations`: one DVC experiment for each row and seed, outside the workspace."""

import hashlib
import logging
import os
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from itertools import product
from pathlib import Path

import click
from dvc.api import DVCFileSystem
from dvc.exceptions import InvalidArgumentError
from dvc.utils.cli_parse import to_path_overrides
from dvc.utils.hydra import apply_overrides

from stages import CORPUS, REPORTS
from stages.configure import shares
from xsum import config
from xsum.errors import UserError, plain_messages
from xsum.files import aside, digest
from xsum.report import page
from xsum.report.ablations import ABLATIONS, tables
from xsum.report.comparison import referenced
from xsum.tasks import tasks

log = logging.getLogger("xsum")
FOLDER = REPORTS / "ablations"


def changed(changes: Sequence[str]) -> config.Params:
    """The parameters as `dvc exp run -S` would leave them."""
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(shutil.copy("params.yaml", scratch))
        try:
            apply_overrides(copy, to_path_overrides(changes).get("params.yaml", []))
        except InvalidArgumentError as error:
            cause = str(error.__cause__ or error).splitlines()[0]
            raise UserError(f"-S takes KEY=VALUE, with a key of params.yaml. {cause}") from None
        return config.load(copy)


def concerned(name: str, changes: Sequence[str], whole: config.Params) -> list[str]:
    """The listed systems that this row trains or searches differently; all, for the whole model."""

    def differs(system: str) -> bool:
        alone = {"systems": [system]}
        return shares(whole.model_copy(update=alone)) != shares(row.model_copy(update=alone))

    row = changed([*changes, *ABLATIONS[name].changes])
    listed = [system for system in ABLATIONS[name].systems if system in whole.systems]
    return [system for system in listed if name == "whole" or differs(system)]


def inputs(params: config.Params) -> dict[str, Path]:
    """The user's files and folders, by the parameter that names them."""
    named = {"data.path": params.data.path}
    named |= {f"auxiliary.{key}": path for key, path in params.auxiliary}
    folders = {"model.encoder": params.model.encoder, "translation.model": params.translation.model}
    named |= {key: Path(name) for key, name in folders.items() if Path(name).is_dir()}
    return named


def carried(params: config.Params) -> list[str]:
    """The options that bring those to an experiment, which starts from git's files alone."""
    inside, options = ["stages", "xsum"], []
    for key, path in inputs(params).items():
        if not path.is_absolute() and ".." not in path.parts:
            inside.append(str(path))
        else:
            options += ["-S", f"{key}='{path.resolve()}'"]
    listing = ["git", "ls-files", "-z", "--others", "--directory", "-x", "__pycache__", *inside]
    others = subprocess.run(listing, capture_output=True, text=True, check=True).stdout
    return options + [f"--copy-paths={path}" for path in others.split("\0") if path]


def given(params: config.Params) -> str:
    """A hash of the code and data that an experiment would copy now."""
    return digest([Path("dvc.yaml"), Path("stages"), Path("xsum"), *inputs(params).values()])


def place(name: str, changes: Sequence[str], code_and_data: str) -> Path:
    """The folder for a row's summaries, which exists once it has finished on just these inputs."""
    params = changed(changes)
    stamp = hashlib.sha256((code_and_data + params.model_dump_json()).encode()).hexdigest()[:8]
    return FOLDER / "runs" / f"{name}-{params.seed}-{stamp}"


def experiment(folder: Path, changes: Sequence[str]) -> None:
    name, params = folder.name, changed(changes)
    subprocess.run(["dvc", "exp", "remove", name], capture_output=True)  # a stop may leave one
    options = [f"--set-param={change}" for change in changes] + carried(params)
    # Checkpoints must outlive the experiment's temporary folder.
    environment = os.environ | {"XSUM_RESUME": str(Path(".resume/ablations").resolve())}
    command = ["dvc", "exp", "run", "evaluate", "--temp", "--name", name, *options]
    if subprocess.run(command, env=environment).returncode:
        raise UserError(f"The experiment {name} failed. Mend the cause above, and run this again.")
    with aside(folder) as draft:
        files = DVCFileSystem(rev=name)
        files.get(str(REPORTS / "summaries"), str(draft), recursive=True)
        files.get(f"{CORPUS}/test*.jsonl", f"{draft}/corpus/")


@click.command()
@click.option(
    "--seeds", type=click.IntRange(1), default=1, help="So many, from that of params.yaml."
)
@click.option("--only", multiple=True, type=click.Choice(list(ABLATIONS)), help="These rows alone.")
@click.option("-S", "changes", multiple=True, metavar="KEY=VALUE", help="A change for all rows.")
def main(seeds: int, only: tuple[str, ...], changes: tuple[str, ...]) -> None:
    whole, runs = changed(changes), dict[str, list[Path]]()
    rows = {name: ",".join(own) for name in ABLATIONS if (own := concerned(name, changes, whole))}
    if not rows:
        raise UserError("params.yaml: systems needs supervised or unsupervised for ablations.")
    if whole.model.init:
        raise UserError("Ablations train from the start, so set model.init to null.")
    code_and_data = given(whole)
    for seed, name in product(range(whole.seed, whole.seed + seeds), rows):
        row = [*changes, *ABLATIONS[name].changes, f"seed={seed}", f"systems=[{rows[name]}]"]
        runs.setdefault(name, []).append(folder := place(name, row, code_and_data))
        if folder.exists():
            log.info(f"{folder.name} has finished before.")
        elif name in ("whole", *(only or rows)):
            if (changed(changes), given(whole)) != (whole, code_and_data):
                raise UserError(
                    "The parameters, the code or the data changed during the series, so its rows "
                    "would not compare. Undo that to go on, or run this again to start anew."
                )
            experiment(folder, row)
    runs = {name: folders for name, folders in runs.items() if all(map(Path.exists, folders))}
    every = list(tasks(runs["whole"][0] / "corpus", whole.data.languages))
    across = [task for task in every if task.source != task.target and referenced(task)] or every
    found = [table for task in across for table in tables(runs, task, whole.evaluation.protocol)]
    title = ", ".join([f"xsum ablations: {whole.data.corpus} corpus", *changes])
    page.write(FOLDER, title, found)
    print((FOLDER / "tables.md").read_text(encoding="utf-8"))


if __name__ == "__main__":
    with plain_messages():
        main()
