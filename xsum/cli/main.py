"""The commands and their options."""

import sys
from pathlib import Path
from typing import Any

import click

from xsum.errors import plain_messages

PATH = click.Path(path_type=Path, allow_dash=True)
encoding = click.option(
    "--encoding", metavar="NAME", help="Of the input, if it is not told rightly from the bytes."
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
beam = click.option(
    "--beam", type=click.IntRange(1, 64), help="Hypotheses kept for each text.  [default: 4]"
)
batch_size = click.option(
    "--batch-size", type=click.IntRange(1), help="Texts searched together.  [default: 32]"
)
protocol = click.option(
    "--protocol",
    type=click.Choice(["default", "ncls", "duc"], case_sensitive=False),
    default="default",
    show_default=True,
)
columns = click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="FIELD=NAME",
    help="A field's column, as in en_text=article.",
)


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="xsum-cls")
def commands() -> None:
    """Summarize across languages, score and rate summaries, and check corpora."""


@commands.command()
@click.argument("file", type=PATH, default="-")
@click.option("--to", required=True, metavar="LANGUAGE", help="The summaries' language.")
@click.option(
    "--from",
    "source",
    metavar="LANGUAGE",
    help="The texts' language.  [default: told from the script]",
)
@click.option("--model", type=PATH, default="models/supervised", show_default=True)
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "jsonl", "csv", "tsv"]),
    help="[default: by the file's name]",
)
@click.option(
    "--field", metavar="NAME", help="The column with the texts.  [default: <from>_text or text]"
)
@beam
@batch_size
@click.option(
    "--copy-bonus",
    type=click.FloatRange(0),
    help="Favours the text's own words.  [default: 2 with a pretrained encoder, or 0]",
)
@encoding
def summarize(**options: Any) -> None:
    """Summarize FILE or standard input: a text on each line, JSON Lines, CSV or Parquet."""
    from xsum.cli.summarize import run

    run(**options)


@commands.command()
@click.argument("summaries", type=PATH)
@click.argument("references", type=PATH, nargs=-1, required=True)
@click.option("--field", metavar="NAME", help="The column with the references, such as en_summary.")
@protocol
@click.option(
    "--language",
    metavar="CODE",
    help="Any but en and zh turns stemming off.  [default: the field's, or en]",
)
@click.option("--against", type=PATH, help="Other summaries, for a paired p-value.")
@as_json
@encoding
def score(**options: Any) -> None:
    """ROUGE of SUMMARIES, with 95% intervals. Of several references the best counts."""
    from xsum.cli.score import run

    run(**options)


@commands.command()
@click.argument("model", type=PATH)
@click.argument("folder", type=PATH)
@protocol
@columns
@beam
@batch_size
@as_json
@encoding
def evaluate(**options: Any) -> None:
    """Score a saved MODEL on the test sets in FOLDER or, if it has none, on its other records."""
    from xsum.cli.evaluate import run

    run(**options)


@commands.command()
@click.argument("folder", type=PATH)
@click.option("--languages", nargs=2, metavar="A B", help="[default: en zh]")
@columns
@as_json
@encoding
def check(**options: Any) -> None:
    """Show what the corpus in FOLDER holds, and what is wrong with it.

    If params.yaml names FOLDER as data.path, its data section applies. The exit status is 1 if
    the pipeline would drop a record, or stop whichever system it trains.
    """
    from xsum.cli.check import run

    run(**options)


@commands.command()
@click.argument("folder", type=PATH)
@click.option("--direction", metavar="FROM-TO", help="As in the scores.  [default: their first]")
@click.option("--system", "systems", multiple=True, metavar="NAME", help="[default: all]")
@click.option("--texts", type=click.IntRange(1), default=50, show_default=True)
@click.option("--raters", type=click.IntRange(1, 1000), default=5, show_default=True)
@click.option("--seed", type=int, default=1, show_default=True)
def sheets(**options: Any) -> None:
    """Write blind, shuffled sheets into FOLDER, for people to rate the last run's summaries."""
    from xsum.cli.rating import write

    write(**options)


@commands.command()
@click.argument("folder", type=PATH)
@encoding
def ratings(**options: Any) -> None:
    """Give the mean ratings and the raters' agreement, from the filled sheets in FOLDER."""
    from xsum.cli.rating import read

    read(**options)


@commands.command()
@click.argument("folder", type=PATH)
def init(folder: Path) -> None:
    """Make a new project in FOLDER, which runs with `dvc repro`."""
    from xsum.cli.init import run

    run(folder)


def main() -> None:
    with plain_messages():
        # Whatever the terminal's own encoding, the results are UTF-8.
        sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
        commands()
