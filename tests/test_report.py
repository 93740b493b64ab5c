import numpy as np
import pytest
from conftest import ROOT

from stages import ablations as series
from stages.ablations import changed, concerned
from stages.report import head_starts
from xsum.errors import UserError
from xsum.files import write_json, write_jsonl
from xsum.report import ablations, page
from xsum.report.comparison import Scored, figures
from xsum.report.results import Case, Run
from xsum.report.tables import Cell, Table
from xsum.tasks import Task


def test_only_a_difference_beyond_chance_gets_a_star():
    random = np.random.default_rng(0)
    base, noise = random.uniform(0, 100, (400, 3)), random.normal(0, 5, (400, 3))
    cells = figures(base + noise - noise.mean(0) + [-2, 0.1, 2], base)
    assert [cell.text.endswith("*") for cell in cells] == [True, False, True, True]
    assert cells[3] == ("−2.00*", "p = 0.001")
    low, high = map(float, cells[0].aside.strip("[]").split(","))
    assert high - low == pytest.approx(2 * 1.96 * 29.3 / 400**0.5, rel=0.1)


def test_users_words_stay_text_in_every_form(tmp_path):
    table = Table("On a_b", ["A|B", "50%"], [[Cell("<b>x&y</b> \\"), Cell("1", "[0, 2]")]], "zh→en")
    case = Case("<script>一", ["<i>"], [("lead", "</td>", 0.0)])
    page.write(tmp_path, "<u>", [table], studies=[("zh→en", Task("", "zh", "en", []), [case])])
    html, markdown, latex = (
        (tmp_path / name).read_text() for name in ("index.html", "tables.md", "tables.tex")
    )
    assert "&lt;script&gt;一" in html and not any(f"<{tag}>" in html for tag in "biu")
    assert r"| A\|B | 50% |" in markdown and r"| \<b>x&y\</b> \\ | 1 \[0, 2] |" in markdown
    assert r"{A\textbar{}B} & {50\%} \\" in latex and r"On a\_b. zh$\rightarrow$en" in latex


def test_an_outside_translator_is_starred():
    run = Run({"warmup": [{"step": 10}], "pipe-st": [{"step": 5}]}, "default", "opus")
    assert run.label("pipe-st") == ["pipe-st*", "monolingual pairs; * translated by opus", "15"]


def test_a_system_alone_in_its_table_is_compared_with_nothing():
    found = {
        name: Scored([], np.ones((3, 3))) for name in ("supervised", "unsupervised", "unified")
    }
    alone, pair = Run({}, "default", "own").tables(Task("", "zh", "en", []), found)
    assert "Δ ROUGE-1" in pair.header and "Δ ROUGE-1" not in alone.header
    assert "starred" not in alone.note and len(alone.rows[0]) == len(alone.header)


def test_a_dictionary_and_a_saved_model_are_stated(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_json(dictionary := tmp_path / "data/auxiliary/unsupervised/dictionary.json", [])
    assert head_starts({"encoder": "none", "init": False}) == []
    write_json(dictionary, [["disk", "硬盘"], ["user", "用户"]])
    run = Run({}, "default", "own", head_starts({"encoder": "none", "init": True}))
    (table,) = run.tables(Task("", "zh", "en", []), {"unsupervised": Scored([], np.ones((3, 3)))})
    assert "a saved model" in table.note and "a dictionary of 2 word pairs" in table.note


def test_an_ablation_is_the_mean_of_its_seeds(tmp_path):
    task = Task("", "zh", "en", [{"id": "1", "zh_text": "文", "en_summary": "a b"}])
    for name, summary in {"w1": "a b", "w2": "a c", "m1": "c", "m2": "a c"}.items():
        write_jsonl(tmp_path / name / task.file("supervised"), task.rows([summary]))
    runs = {name: sorted(tmp_path.glob(f"{name[0]}*")) for name in ("whole", "mappers")}
    (table,) = ablations.tables(runs, task, "default")
    whole, mappers = ([cell.text.rstrip("*") for cell in row] for row in table.rows)
    assert whole[1:3] == ["100.0 / 50.0", "75.00"] and mappers[-1] == "−50.00"


def test_every_ablation_is_a_change_that_the_parameters_allow(monkeypatch):
    monkeypatch.chdir(ROOT)
    found = [changed(["preset=best", *own.changes]) for own in ablations.ABLATIONS.values()]
    assert len({params.model_dump_json() for params in found}) == len(found)


@pytest.mark.parametrize(
    ("row", "preset", "systems"),
    [
        ("glosses", "small", ["supervised", "unsupervised"]),
        ("glosses", "best", ["unsupervised"]),
        ("glosses", "plain", []),
        ("repeats", "small", ["supervised", "unsupervised"]),
        ("cycle", "plain", ["unsupervised"]),
    ],
)
def test_a_row_leaves_out_a_system_that_it_would_not_change(
    project, monkeypatch, row, preset, systems
):
    monkeypatch.chdir(project)
    changes = [f"preset={preset}"]
    assert concerned(row, changes, changed(changes)) == systems


def test_a_mistyped_change_is_named(monkeypatch):
    monkeypatch.chdir(ROOT)
    with pytest.raises(UserError, match=r"model\.scalenrom"):
        changed(["model.scalenrom=false"])


@pytest.mark.parametrize("edited", ["xsum/text.py", "data/own/README.md", "params.yaml"])
def test_a_series_stops_when_its_inputs_change(project, monkeypatch, edited):
    def experiment(folder, changes):
        started.append(folder.name)
        text = (project / edited).read_text().replace("beam: 4", "beam: 2")
        (project / edited).write_text(f"{text}\n")

    started = []
    monkeypatch.chdir(project)
    monkeypatch.setattr(series, "experiment", experiment)
    with pytest.raises(UserError, match="changed during the series"):
        series.main(["--only", "back"], standalone_mode=False)
    assert [name.split("-")[0] for name in started] == ["whole"]
