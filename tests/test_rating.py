import csv
import io

import numpy as np
import openpyxl
import pytest
from conftest import command, records

from xsum.cli import rating
from xsum.errors import UserError
from xsum.files import read_json, write_json, write_jsonl
from xsum.rating.verdict import agreement

SCORES = {"good": "5", "=bad": "1"}  # any other summary is a reference, and gets 4


@pytest.fixture
def sheets(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    test = [r | {"zh_text": r["zh_text"] + '\n"又",一行'} for r in records(12)]
    write_jsonl(tmp_path / "data/corpus/test.jsonl", test)
    write_json(tmp_path / "data/settings/evaluate.json", {"languages": ["en", "zh"]})
    for system, summary in {"supervised": "good", "pseudo": "good", "lead": "=bad"}.items():
        rows = ({"id": record["id"], "summary": summary} for record in test)
        write_jsonl(tmp_path / f"reports/summaries/{system}.zh-en.jsonl", rows)
    rating.write(tmp_path / "ratings", None, (), texts=6, raters=3, seed=1)
    return tmp_path / "ratings/sheets"


def rows_of(path):
    return list(csv.reader(io.StringIO(path.read_text("utf-8-sig"))))


def filled(path):
    header, *rows = rows_of(path)
    return [header, *([*r[:3], *[SCORES.get(r[2].lstrip("'"), "4")] * 3, r[6]] for r in rows)]


def save(path, rows, encoding="utf-8", delimiter=","):
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)


def test_sheets_are_blind_and_shuffled(sheets):
    first, second = ([row[:6] for row in rows_of(sheets / f"rater-{n}.csv")[1:]] for n in (1, 2))
    assert len(first) == 6 * 3 and first != second and sorted(first) == sorted(second)
    assert "supervised" not in str(first) and "'=bad" in {row[2] for row in first}
    items = read_json(sheets.parent / "key.json")["items"]
    assert len({name[-1] for name, item in items.items() if item["systems"] == ["lead"]}) > 1
    with pytest.raises(UserError, match="not empty"):
        rating.write(sheets.parent, None, (), 6, 3, 1)


def test_sheets_come_back_as_spreadsheets_save_them(sheets):
    header, *rows = filled(sheets / "rater-1.csv")
    rows[0][3], rows[1][4] = "", rows[1][4] + ",0"
    loud = [["My ratings"], [], [name.upper() for name in header], *rows, [""] * 6]
    save(sheets / "rater-1.csv", loud, "gb18030", ";")
    save(sheets / "rater-2.txt", filled(sheets / "rater-2.csv"), "utf-16", "\t")
    (sheets / "Desktop.ini").write_text("[.ShellClassInfo]\n")
    book = openpyxl.Workbook()
    for row in filled(sheets / "rater-3.csv"):
        book.active.append([int(cell) if cell.isdigit() else cell for cell in row])
    book.save(sheets / "rater-3.xlsx")
    table = command("xsum", "ratings", sheets.parent).stdout
    for system, mean in {"lead": 1, "pseudo": 5, "reference": 4, "supervised": 5}.items():
        assert f"| {system} |" + rf" {mean}.00 \[{mean}.00, {mean}.00] |" * 3 in table
    assert "| agreement (α) | 1.00 | 1.00 | 1.00 |" in table
    assert "Raters: 3. Texts: 6. Ratings left empty: 1 of 162." in table


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [(3, "6", "line 2: the informativeness"), (5, "nan", "fluency"), (0, "T9", "not in the key")],
)
def test_a_wrong_cell_is_named(sheets, column, cell, message):
    rows = filled(sheets / "rater-1.csv")
    rows[1][column] = cell
    save(sheets / "rater-1.csv", rows)
    with pytest.raises(UserError, match=message):
        rating.read(sheets.parent, None)


def test_a_copy_or_a_sheet_of_another_draw_is_refused(sheets):
    save(sheets / "rater-1.csv", filled(sheets / "rater-2.csv"))
    save(sheets / "sent back.txt", filled(sheets / "rater-2.csv"), "utf-16", "\t")
    with pytest.raises(UserError, match="one rater's sheet"):
        rating.read(sheets.parent, None)
    rating.write(other := sheets.parent.with_name("other"), None, (), texts=6, raters=1, seed=2)
    save(other / "sheets/rater-1.csv", filled(sheets / "rater-2.csv"))
    with pytest.raises(UserError, match=r"line 2: .* not in the key"):
        rating.read(other, None)


@pytest.mark.parametrize("copy", ["rater-1 (1).csv", "old/rater-1.csv"])
def test_an_edited_copy_is_no_second_rater_until_it_names_one(sheets, copy, capsys):
    header, *rows = filled(sheets / "rater-1.csv")
    save(sheets / "rater-1.csv", [header, *rows])
    (sheets / "old").mkdir()
    save(sheets / copy, [header, *rows[1:]])
    with pytest.raises(UserError, match="one rater's sheet"):
        rating.read(sheets.parent, None)
    save(sheets / copy, [header, *([*row[:6], "another"] for row in rows[1:])])
    rating.read(sheets.parent, None)
    assert "Raters: 2." in capsys.readouterr().out


def test_every_tab_of_a_workbook_is_read_and_the_rater_column_may_go(sheets, capsys):
    book = openpyxl.Workbook()
    book.active.append(["My notes"])
    for rater in (1, 2):
        tab = book.create_sheet()
        for row in filled(sheets / f"rater-{rater}.csv"):
            tab.append(row[:6])
    book.save(sheets / "all.xlsx")
    rating.read(sheets.parent, None)
    assert "Raters: 2." in capsys.readouterr().out


def test_empty_sheets_give_no_table(sheets):
    with pytest.raises(UserError, match="No sheet"):
        rating.read(sheets.parent, None)


def test_agreement_is_that_of_krippendorffs_own_example():
    """From "Computing Krippendorff's Alpha-Reliability" (2011), with 0 for a gap."""
    ratings = np.array(
        [list(row) for row in ("123321412000", "123322412503", "033323422510", "123324412510")],
        float,
    )
    assert agreement(np.where(ratings, ratings, np.nan)) == pytest.approx(0.849, abs=0.001)
