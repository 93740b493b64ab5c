import errno
import json
import shutil
from pathlib import Path

import pytest
import torch
from conftest import command, records, write_corpus

from xsum import Summarizer, UserError
from xsum.files import write_jsonl, write_text
from xsum.model import folder

FIRST, SECOND = records(2, seed=7)


@pytest.fixture
def summarizer(model):
    return Summarizer.load(model)


def fails_with(result, message):
    return result.returncode != 0 and message in result.stderr and "Traceback" not in result.stderr


def test_each_text_gets_a_readable_summary_in_the_language_asked_for(summarizer):
    texts = [FIRST["zh_text"], " ", SECOND["en_text"]]
    assert summarizer.summarize(texts, to="en") == [FIRST["en_summary"], "", SECOND["en_summary"]]
    assert summarizer.summarize(texts, to="zh", beam=1) == [
        FIRST["zh_summary"],
        "",
        SECOND["zh_summary"],
    ]


def test_a_name_that_training_never_saw_is_copied(summarizer):
    assert summarizer.summarize(["本接口用于删除地域5的ZorkDB硬盘。"], to="en") == [
        "Delete ZorkDB disk"
    ]


def test_the_user_is_told_how_many_texts_were_cut(summarizer, caplog):
    summarizer.summarize([FIRST["en_text"] * 50, FIRST["en_text"]], to="zh")
    assert caplog.messages == [
        "Summarizing: 1 of the texts were cut to the model's limit of 40 words (tokens.max_text)."
    ]


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        ("a text", {}, "a list"),
        ([None], {}, "a string"),
        (["a"], {"to": "fr"}, "knows en and zh"),
        (["a"], {"beam": 0}, "beam is 0"),
    ],
)
def test_wrong_arguments(summarizer, texts, options, message):
    with pytest.raises(UserError, match=message):
        summarizer.summarize(texts, **{"to": "en"} | options)


@pytest.mark.parametrize("name", [folder.CONFIG, folder.WEIGHTS, folder.VOCABULARY])
@pytest.mark.parametrize("damage", ["missing", "cut"])
def test_a_damaged_model_folder_names_the_file(model, tmp_path, name, damage):
    file = shutil.copytree(model, tmp_path / "copy") / name
    file.unlink() if damage == "missing" else file.write_bytes(file.read_bytes()[:-9])
    with pytest.raises(UserError, match=name):
        Summarizer.load(file.parent)


def test_a_missing_model_names_those_that_exist(model, tmp_path):
    shutil.copytree(model, tmp_path / "unsupervised")
    with pytest.raises(UserError, match=r"folder of one: \S+/unsupervised\.$"):
        Summarizer.load(tmp_path / "supervised")


def test_a_copy_bonus_can_be_asked_for(summarizer):
    text = "本接口用于创建地域的COS硬盘。"
    plain, copied = (summarizer.summarize([text], to="zh", copy_bonus=b) for b in (0, 50))
    assert plain == summarizer.summarize([text], to="zh") != copied


def test_a_full_disk_destroys_no_earlier_output(model, tmp_path, monkeypatch):
    def full(path, content):
        path.touch()
        raise OSError(errno.ENOSPC, "No space left on device")

    network = folder.load(copy := shutil.copytree(model, tmp_path / "model"))
    write_text(tmp_path / "note", "old")
    monkeypatch.setattr(Path, "write_bytes", full)
    for write in (lambda: folder.save(network, copy), lambda: write_text(tmp_path / "note", "new")):
        with pytest.raises(OSError, match=r"No space.*(model|note)"):
            write()
    assert torch.equal(folder.load(copy).embedding, network.embedding)
    assert (tmp_path / "note").read_text() == "old" and len(list(tmp_path.iterdir())) == 2


def test_summarize_gives_a_line_for_each_line(model):
    text = f"{FIRST['zh_text']}\r\n\r\n{SECOND['zh_text']}".encode("gbk")
    result = command("xsum", "summarize", "--to", "en", "--model", model, stdin=text)
    assert result.stdout == f"{FIRST['en_summary']}\n\n{SECOND['en_summary']}\n"


def test_summarize_keeps_ids_and_writes_no_formula(model, tmp_path):
    write_jsonl(tmp_path / "in.jsonl", [FIRST | {"id": 7}])
    (tmp_path / "in.csv").write_text(f"ID;Body\n=1+1;{FIRST['en_text']}\n-3;\n")
    result = command("xsum", "summarize", tmp_path / "in.jsonl", "--to", "en", "--model", model)
    assert json.loads(result.stdout) == {"id": 7, "summary": FIRST["en_summary"]}
    result = command(
        "xsum", "summarize", tmp_path / "in.csv", "--to", "zh", "--field", "body", "--model", model
    )
    assert result.stdout == f"id,summary\n'=1+1,{FIRST['zh_summary']}\n-3,\n"


def test_evaluate_scores_a_saved_model(model, tmp_path):
    scores = json.loads(command("xsum", "evaluate", model, write_corpus(tmp_path), "--json").stdout)
    assert scores["zh-en"]["rouge1"] > 95 and scores["en-zh"]["wrong_language"] == 0


def test_score_joins_by_id_and_compares(tmp_path):
    write_jsonl(
        tmp_path / "gold.jsonl",
        [{"id": n, "en_summary": ["x", f"a {n}"], "zh_summary": "无"} for n in range(20)],
    )
    write_jsonl(
        tmp_path / "ours.jsonl", [{"id": str(n), "summary": f"a {n}"} for n in reversed(range(20))]
    )
    write_jsonl(tmp_path / "other.jsonl", [{"id": n, "summary": "a b"} for n in range(20)])
    write_jsonl(tmp_path / "few.jsonl", [{"id": 0, "summary": "a b"}])
    score = ("xsum", "score", "--json")
    result = json.loads(
        command(
            *score,
            "ours.jsonl",
            "gold.jsonl",
            "--field",
            "en_summary",
            "--against",
            "other.jsonl",
            cwd=tmp_path,
        ).stdout
    )
    assert (result["rouge1"], result["against"]["rouge1"], result["intervals"]["rougeL"]) == (
        100,
        50,
        [100, 100],
    )
    assert result["p_values"]["rouge1"] < 0.01
    assert fails_with(command(*score, "ours.jsonl", "gold.jsonl", cwd=tmp_path), "--field")
    assert fails_with(
        command(*score, "few.jsonl", "other.jsonl", cwd=tmp_path), "lacks 19 of the ids"
    )


def test_score_reads_plain_lines(tmp_path):
    for name, text in {
        "ours": "a b\n\nc\n\n",
        "first": "a b\nd\nx\n",
        "second": "y\nd\nc\n",
        "short": "a\nb\n",
    }.items():
        (tmp_path / name).write_text(text)
    result = command("xsum", "score", "ours", "first", "second", cwd=tmp_path)
    assert "66.67" in result.stdout and "protocol: default" in result.stdout
    assert fails_with(
        command("xsum", "score", "ours", "short", cwd=tmp_path), "3 summaries, but short has 2"
    )
    assert fails_with(command("xsum", "score", "ours", "absent", cwd=tmp_path), "absent")


def test_check_gives_counts_and_places(tmp_path):
    write_corpus(tmp_path)
    result = command("xsum", "check", tmp_path)
    assert result.returncode == 0 and "300" in result.stdout and "No faults" in result.stdout
    write_jsonl(tmp_path / "train-2.jsonl", [FIRST, *records(1, seed=2)])
    result = command("xsum", "check", tmp_path)
    assert (
        result.returncode == 1
        and "train-2.jsonl, line 2 (" in result.stdout
        and "test.jsonl, line 1)" in result.stdout
    )


def test_check_says_what_would_stop_a_run(tmp_path):
    across = [{field: r[field] for field in ("en_text", "zh_summary")} for r in records(100)]
    write_jsonl(tmp_path / "train.jsonl", across)
    result = command("xsum", "check", tmp_path)
    assert result.returncode == 0 and "The unsupervised system needs" in result.stdout
    assert "The supervised" not in result.stdout
    write_jsonl(tmp_path / "train.jsonl", across[:1])
    result = command("xsum", "check", tmp_path)
    assert result.returncode == 1 and "no test record" in result.stdout


@pytest.mark.parametrize(
    "arguments",
    [["--help"], ["check", "."], ["score", "test.jsonl", "test.jsonl", "--field", "en_summary"]],
)
def test_light_commands_do_not_import_torch(tmp_path, arguments):
    result = command("xsum", *arguments, cwd=write_corpus(tmp_path), PYTHONPROFILEIMPORTTIME="1")
    assert result.returncode == 0 and " click" in result.stderr and " torch" not in result.stderr


def test_score_takes_the_pipelines_files_for_a_test_set_of_mixed_records(tmp_path):
    english = {"id": "other", "en_text": "Only in English", "en_summary": "English", "summary": "x"}
    write_jsonl(tmp_path / "test.jsonl", [FIRST | {"id": "-a"}, english])
    (tmp_path / "zh-en.csv").write_text(f"id,summary\n'-a,{FIRST['en_summary']}\n")
    score = ("xsum", "score", "zh-en.csv", "test.jsonl", "--json", "--field")
    assert json.loads(command(*score, "en_summary", cwd=tmp_path).stdout)["rouge1"] == 100
    assert fails_with(command(*score, "en_sumary", cwd=tmp_path), "no column en_sumary")
