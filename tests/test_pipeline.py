"""The real pipeline, on tiny corpora and without the network."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from conftest import NOUNS, VERBS, command, edit, records, run_stages, tiny_encoder, write_corpus

from xsum import Summarizer
from xsum.files import read_json, read_jsonl, write_jsonl
from xsum.model import folder


def ran(project, *arguments, **variables):
    """The stages that a DVC command runs."""
    result = command("dvc", *arguments, cwd=project, **variables)
    assert result.returncode == 0, result.stdout + result.stderr
    return set(re.findall(r"Running stage '(.+)'", result.stdout))


@pytest.mark.xdist_group("first")
def test_a_run_from_start_to_end_and_what_each_change_reruns(project):
    write_corpus(project / "data/own")
    ran(project, "repro")
    metrics = read_json(project / "reports/metrics.json")
    assert list(metrics) == ["unified", "supervised", "unsupervised"]
    assert list(metrics["unsupervised"]) == ["zh-en", "en-zh", "en-en", "zh-zh"]
    assert metrics["supervised"]["zh-en"]["rouge1"] > 80 > metrics["unified"]["zh-en"]["rouge1"]
    ids = [row["id"] for row in read_jsonl(project / "reports/summaries/supervised.en-zh.jsonl")]
    assert ids == [record["id"] for record in records(12, seed=2)]
    assert (project / "reports/alignment.png").read_bytes().startswith(b"\x89PNG")
    assert "| unsupervised | monolingual pool | 44 |" in (project / "reports/tables.md").read_text()
    plots = command("dvc", "plots", "show", "--json", cwd=project).stdout
    assert "valid_loss" in plots and '"errors"' not in plots
    assert ran(project, "repro") == set()

    command("git", "add", ".", cwd=project)
    command("git", "commit", "-m", "First run", cwd=project)
    assert ran(project, "exp", "run", "-S", "unsupervised.lambda_cyc=0") == {
        "configure",
        "train@unsupervised",
        "summarize@unsupervised",
        "evaluate",
        "figure",
        "report",
    }
    changed = command("dvc", "metrics", "diff", cwd=project).stdout
    assert " unsupervised." in changed and " supervised." not in changed

    command("git", "checkout", ".", cwd=project)
    command("dvc", "checkout", "--force", cwd=project)
    ablate = "python", "-m", "stages.ablations", "--only", "back", "--only", "encoder"
    result = command(*ablate, cwd=project)
    assert result.returncode == 0, result.stdout + result.stderr
    trained = re.findall(r"Running stage '(warmup|train.+)'", result.stdout)
    assert trained == ["train@unsupervised"] and "w/o pretrained" not in result.stdout
    score = f"{metrics['unsupervised']['zh-en']['rouge1']:.2f}"
    assert re.search(rf"\| the whole model \| \S+ \| {score} ", result.stdout)
    assert result.stdout.count("| w/o back-translation loss |") == 2
    assert not command("git", "status", "--porcelain", cwd=project).stdout
    assert "Running stage" not in command(*ablate, cwd=project).stdout

    edit(project, systems=["supervised"])
    write_jsonl(project / "data/own/test-new.jsonl", records(3, seed=3))
    assert not [
        stage
        for stage in ran(project, "repro")
        if stage.startswith(("tokenize", "warmup", "train"))
    ]
    assert "zh-en@new" in read_json(project / "reports/metrics.json")["supervised"]
    assert len(list((project / "reports/summaries").rglob("*.jsonl"))) == 8
    assert (project / "reports/summaries/new/supervised.zh-en.jsonl").exists()

    with (project / "data/own/train.jsonl").open("a") as file:
        file.write("{broken\n")
    result = command("dvc", "repro", cwd=project)
    assert "train.jsonl, line 301" in result.stderr and "Traceback" not in result.stderr
    assert len(list(read_jsonl(project / "data/corpus/train.jsonl"))) == 300


# Larger groups start first, so this keeps the longest test from starting late.
@pytest.mark.xdist_group("first")
def test_a_mistake_stops_the_run_before_any_work(project):
    edit(project, model={"scalenrom": False})
    result = command("dvc", "repro", cwd=project)
    assert (
        result.returncode
        and "model.scalenrom" in result.stderr
        and "Traceback" not in result.stderr
    )
    assert re.findall(r"Running stage '(.+)'", result.stdout) == ["configure"]


@pytest.mark.xdist_group("second")
def test_other_languages_with_the_own_translator_and_every_toggle_off(project):
    def german(text):
        return " ".join(word[::-1] for word in text.lower().split())

    train = [{"en_text": r["en_text"], "en_summary": r["en_summary"]} for r in records(100)]
    write_jsonl(project / "data/own/train.jsonl", train)
    edit(project, data={"languages": ["en", "de"]}, systems=["unified", "supervised"])
    result = command("dvc", "repro", cwd=project)
    assert "needs parallel records" in result.stderr and "stage 'warmup'" not in result.stdout

    parallel = [
        {"en_text": r["en_text"], "de_text": german(r["en_text"])} for r in records(60, seed=4)
    ]
    write_jsonl(project / "data/own/train-parallel.jsonl", parallel)
    write_jsonl(
        project / "data/own/test.jsonl",
        [{"de_text": parallel[0]["de_text"] + " x", "en_summary": "Disk"}],
    )
    toggles = dict.fromkeys(["scalenorm", "mappers", "share", "restrict", "pointer"], False)
    edit(
        project,
        model=toggles,
        warmup={"enabled": False},
        supervised={"steps": 1},
        translation={"fields": "texts", "steps": 20},
    )
    run_stages(project)
    assert all(
        record.get("de_text") for record in read_jsonl(project / "data/translated/train.jsonl")
    )
    metrics = read_json(project / "reports/metrics.json")
    assert list(metrics) == ["supervised"] and list(metrics["supervised"]) == ["de-en"]


@pytest.mark.xdist_group("second")
def test_two_processes_go_on_from_a_saved_model_and_resume_after_a_kill(project, model):
    write_corpus(project / "data/own")
    shutil.copytree(model, project / "start")
    edit(
        project,
        systems=["supervised"],
        model={"init": "start", "width": 64},
        training={"validations": 10, "learning_rate": 1e-4},
    )
    ran(project, "repro", "warmup", "lexicon@supervised")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "XSUM_PROCESSES": "2", "OMP_NUM_THREADS": "1"}
    with subprocess.Popen(
        ["python", "-m", "stages.train", "supervised"], cwd=project, env=environment
    ) as process:
        while (
            not list(project.glob(".resume/*/*/supervised.safetensors")) and process.poll() is None
        ):
            time.sleep(0.01)
        process.send_signal(signal.SIGTERM)  # torchrun passes it on, and no worker handles it
    result = command("dvc", "repro", "train@supervised", cwd=project, XSUM_PROCESSES="2")
    assert result.returncode == 0 and "Resuming supervised after step" in result.stderr
    curve = read_json(project / "reports/curves/supervised.json")
    assert [point["step"] for point in curve] == list(range(8, 81, 8)) and curve[0][
        "valid_overlap"
    ] > 90
    assert folder.load(project / "models/supervised").shape.width == 32
    assert not list(project.glob(".resume/*"))


@pytest.mark.xdist_group("third")
def test_the_further_systems(project):
    write_corpus(project / "data/own")
    edit(
        project,
        systems=["reinforced", "multitask", "lead", "ilp"],
        model={"coverage": True},
        tokens={"shorten": "textrank"},
        reinforced={"rewards": ["rouge", "entail"], "steps": 2},
        translation={"steps": 80},
        warmup={"enabled": False},
    )
    result = command("dvc", "repro", cwd=project)
    assert "set auxiliary.entailment" in result.stderr and "stage 'translator'" not in result.stdout

    pairs = (
        {"premise": r["en_text"], "hypothesis": hypothesis, "label": label}
        for r in records(30)
        for hypothesis, label in ((r["en_summary"], "entailment"), ("It rains", "neutral"))
    )
    write_jsonl(project / "data/entailment/pairs.jsonl", pairs)
    run_stages(project)
    metrics = read_json(project / "reports/metrics.json")
    assert (
        metrics["reinforced"]["zh-en"]["rouge1"] > 60
        and metrics["multitask"]["zh-en"]["rouge1"] > 60
    )
    # All 3 words of the reference are among the 10 of the text.
    assert metrics["lead"]["en-en"]["rouge1"] == metrics["ilp"]["en-en"]["rouge1"] == 46.15
    assert metrics["lead"]["zh-en"]["rouge1"] > 25
    last = read_json(project / "reports/curves/reinforced.json")[-1]
    assert last["step"] == 82 and {"policy", "valid_rouge", "valid_entail"} <= last.keys()
    assert "entailment" in read_json(project / "reports/curves/multitask.json")[-1]


@pytest.mark.xdist_group("first")
def test_extraction_needs_only_a_test_file(project):
    test = [{"en_text": "One cat. Two dogs. Three birds. Four fish.", "en_summary": "Two dogs."}]
    write_jsonl(project / "data/own/test.jsonl", test)
    edit(project, systems=["lead"])
    ran(project, "repro")
    assert list(read_json(project / "reports/metrics.json")["lead"]) == ["en-en"]
    (row,) = read_jsonl(project / "reports/summaries/lead.en-en.jsonl")
    assert row["summary"] == "One cat.\nTwo dogs.\nThree birds."


@pytest.mark.xdist_group("third")
def test_the_best_preset_on_monolingual_records_with_a_dictionary(project, tmp_path):
    halves = [
        {field: value for field, value in record.items() if field.startswith(("en", "zh")[row % 2])}
        for row, record in enumerate(records(400))
    ]
    write_corpus(project / "data/own", halves)
    pairs = "".join(f"{zh} {en}\n" for en, zh in (VERBS | NOUNS).items())
    (project / "data/dictionary/words.txt").write_text(pairs, encoding="gb18030")
    edit(
        project,
        preset="best",
        systems=["unsupervised"],
        model={"encoder": str(encoder := tiny_encoder(tmp_path / "encoder"))},
        unsupervised={"steps": 40},
    )
    run_stages(project)
    assert read_json(project / "reports/metrics.json")["unsupervised"]["zh-en"]["rouge1"] > 70
    shutil.rmtree(encoder)
    written = Summarizer.load(project / "models/unsupervised").summarize(
        [record["zh_text"] for record in records(12, seed=2)], to="en"
    )
    saved = read_jsonl(project / "reports/summaries/unsupervised.zh-en.jsonl")
    assert written == [row["summary"] for row in saved]
