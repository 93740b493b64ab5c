import re
from dataclasses import replace

import numpy as np
import pytest
import torch
from conftest import TRAINING, edit, new_network, records, run_stages, write_corpus

from xsum import config
from xsum.corpus.needs import verify
from xsum.errors import UserError
from xsum.files import read_json
from xsum.lexicon.table import Lexicon
from xsum.model import folder
from xsum.training import baselines, systems
from xsum.training.batches import Batch, batches
from xsum.training.objectives import Pass
from xsum.training.pretraining import NOT_ASKED, Cloze, puzzles
from xsum.training.stepper import Stepper
from xsum.training.teaching import relay, teacher_student

BASELINES = [*config.UNIFIED, *config.PIPELINES, *config.DIRECT]


@pytest.fixture
def data(tokens, vocabulary):
    return systems.Material(tokens, vocabulary, 8, pool=False)


def test_every_baseline_runs_for_the_steps_of_its_rival(project):
    write_corpus(project / "data/own")
    edit(project, systems=BASELINES, translation={"steps": 200}, supervised={"steps": 60})
    run_stages(project)
    metrics = read_json(project / "reports/metrics.json")
    for system in BASELINES:
        assert metrics[system]["en-en" if system in config.UNIFIED else "zh-en"]["rouge1"] > 80
        assert folder.load(project / "models" / system).mappers[0].weight.equal(torch.eye(32))
    tables = (project / "reports/tables.md").read_text()
    steps = dict(re.findall(r"^\| (\S+) \| [^|]*(?:pool|pairs)[^|]* \| (.+?) \|", tables, re.M))
    assert steps == dict.fromkeys(config.DIRECT, "100") | {
        "unified": "44",
        "unified-clwe": "44",
        "pipe-ts": "100 + 200",
        "pipe-st": "100 + 200",
    }
    assert "| pseudo | cross-lingual pairs; parallel texts for the lexicon |" in tables
    page = (project / "reports/index.html").read_text()
    assert page.count("data:image/png;base64,") == 2 and not re.search(r"https?:|<script", page)
    assert sum(record["zh_text"] in page for record in records(12, seed=2)) == 5


@pytest.mark.parametrize(
    ("system", "kinds", "lacking"),
    [
        ("pseudo", ["en_text en_summary"], "needs parallel records"),
        ("pipe-st", ["en_text zh_text en_summary"], "zh_text and zh_summary"),
        ("pipe-ts", ["en_text en_summary zh_summary"], "zh_text and zh_summary"),
        ("pipe-ts", ["en_text en_summary", "zh_text zh_summary"], "The own translator needs"),
        ("cls-ms", ["zh_text en_summary"], "en_text and en_summary"),
        ("cls-mt", ["zh_text en_summary"], "en_text and zh_text"),
        ("teacher-student", ["zh_text en_summary zh_summary"], "en_text and zh_text"),
    ],
)
def test_missing_data_is_named_before_training(system, kinds, lacking):
    summary = {"splits": {"train": {"kinds": kinds}, "test": {"kinds": kinds}}}
    translation = config.Translation(fields="none", model="own", steps=1, beam=1, batch_size=1)
    with pytest.raises(UserError, match=lacking):
        verify(summary, ("en", "zh"), [system], translation)
    if kinds == ["en_text en_summary zh_summary"]:  # the paper's CNN/DM, which has no Pipe-TS
        verify(summary, ("en", "zh"), ["pipe-st"], translation)


def test_a_second_task_trains_the_encoder_and_not_the_summarizing_decoder(data):
    network = new_network(data.vocabulary)
    plain = baselines.direct("cls-mt", data, 1)
    recipe = baselines.second_decoder(plain, data, data.translations, network, 0.0)
    (update,) = recipe.updates
    before = {name: weight.clone() for name, weight in network.named_parameters()}
    alone = replace(update, terms=[term for term in update.terms if term.name == "second"])
    Stepper(network, [alone], TRAINING)(next(batches(recipe.draws, [], 0, 0)), 0.01)
    moved = {n.split(".")[0] for n, w in network.named_parameters() if not w.equal(before[n])}
    assert moved == {"embedding", "encoders", "pointer", "private"}


def test_the_whole_distribution_agrees_with_the_likelihood(vocabulary, sequences):
    network = new_network(vocabulary)
    texts, summaries = sequences("en", 6, 9), sequences("en", 3, 2)
    summaries[0][1] = texts[0][2]
    decoded = network.decode(network.encode(texts, "en"), summaries)
    chances = decoded.distribution(words := network.output_layer(decoded.span))
    torch.testing.assert_close(chances.sum(1), torch.ones(7))
    chosen = chances[range(7), decoded.targets[:7] - decoded.span.start]
    torch.testing.assert_close(chosen.log(), decoded.likelihood(words).log_probs)
    assert decoded.attention()[0, :4, :6].sum(1).tolist() == pytest.approx([1] * 4)


def test_attention_is_relayed_by_the_lexicon_and_by_equal_words(vocabulary):
    network = new_network(vocabulary)
    lexicon = Lexicon([("zh", "disk", "硬盘", 0.6), ("zh", "disk", "网络", 0.2)])
    english = network.encode([vocabulary.encode(["disk", "the", "Zork"])], "en")
    chinese = network.encode([vocabulary.encode(["Zork", "网络", "硬盘", "的"])], "zh")
    links = relay(english, chinese, *map(torch.from_numpy, lexicon.table(vocabulary, "zh")))
    np.testing.assert_allclose(links[0, :3, :4], [[0, 0.25, 0.75, 0], [0] * 4, [1, 0, 0, 0]], 1e-6)


def test_a_student_that_reads_what_its_teacher_reads_has_nothing_to_learn(data):
    network = new_network(data.vocabulary, pointer=False)
    recipe = teacher_student(baselines.direct("student", data, 1), data, network, Lexicon())
    lesson = recipe.updates[0].terms[-1].objective
    text, other = (data.vocabulary.encode(w) for w in (["创建", "硬盘", "的"], ["的", "用户"]))
    same, different = (
        lesson.total(
            Pass(network, Batch(dict(zip(lesson.fields, [[own], [text], [text]], strict=True))))
        )
        for own in (text, other)
    )
    assert abs(same.item()) < 1e-4 and different.item() > 0.1
    before = lesson.teacher.embedding.clone()
    Stepper(network, recipe.updates, TRAINING)(next(batches(recipe.draws, [], 0, 0)), 0.01)
    assert lesson.teacher.embedding.equal(before) and not network.embedding.equal(before)


def test_masked_modelling_asks_for_15_percent_and_scores_them_by_the_embedding(data):
    vocabulary, network = data.vocabulary, new_network(data.vocabulary)
    draws = [replace(draw, size=300) for draw in data.crossing()]
    batch = next(batches(draws, [puzzles(vocabulary)], 0, 0))
    pairs = zip(batch.fields["en_text"], batch.fields["zh_text"], strict=True)
    text = np.concatenate([part for pair in pairs for part in pair])
    masked, answers = (np.concatenate(batch.fields[name]) for name in Cloze("en_pair").fields)
    asked = answers != NOT_ASKED
    assert asked.sum() / (text < len(vocabulary)).sum() == pytest.approx(0.15, abs=0.015)
    assert (answers[asked] == text[asked]).all() and (masked[~asked] == text[~asked]).all()
    assert (masked[asked] == vocabulary.start("en")).mean() == pytest.approx(0.8, abs=0.04)
    states = network.encode(batch.fields["en_pair_masked"], "en").states[: len(text)]
    log_probs = (states[asked] @ network.embedding.T).log_softmax(1)
    expected = -log_probs[range(asked.sum()), answers[asked]].sum()
    torch.testing.assert_close(Cloze("en_pair").total(Pass(network, batch)), expected)


@pytest.mark.parametrize("limit", [1, 40, 64, 128, 400])
def test_two_texts_of_the_greatest_length_are_read_as_one(vocabulary, sequences, limit):
    network = new_network(replace(vocabulary, max_text=limit, max_summary=limit))
    texts = {f"{name}_text": sequences(name, limit) for name in vocabulary.languages}
    batch = puzzles(vocabulary)(Batch(texts), np.random.default_rng(0))
    encoding = Pass(network, batch).encode("en_pair_masked")
    assert encoding.layout.tokens == 2 * limit and encoding.mean().isfinite().all()
