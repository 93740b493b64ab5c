from collections import Counter
from contextlib import nullcontext
from itertools import islice

import numpy as np
import pytest
import torch
from conftest import (
    ROOT,
    SUPERVISED,
    TRAINING,
    UNSUPERVISED,
    new_network,
    records,
    same_weights,
    tokenized,
)

from xsum import config
from xsum.errors import UserError
from xsum.lexicon.induce import induce
from xsum.lexicon.table import Lexicon
from xsum.model import folder
from xsum.model.kernels import attend
from xsum.model.network import Network
from xsum.records import pool_language
from xsum.tokens.store import full_vocabulary, pool_vocabulary
from xsum.tokens.vocab import Vocabulary
from xsum.training import loop, systems
from xsum.training.batches import batches
from xsum.training.objectives import Pass
from xsum.training.optimizer import learning_rate, orthogonalize
from xsum.training.stepper import Stepper


def unsupervised(tokens, steps=6):
    vocabulary = pool_vocabulary(tokens)
    pool, network = systems.Material(tokens, vocabulary, 8, pool=True), new_network(vocabulary)
    network.pointer.learn(lexicon := induce(pool.train, vocabulary), vocabulary)
    return network, systems.unsupervised(
        pool, UNSUPERVISED.model_copy(update={"steps": steps}), lexicon
    )


def test_the_unsupervised_model_sees_no_cross_lingual_pair(tmp_path):
    def spoiled(record):
        unused = "zh" if pool_language(record, ("en", "zh")) == "en" else "en"
        return record | {
            f"{unused}_text": "other words 别的 " * 9,
            f"{unused}_summary": "wrong 错误 " * 5,
        }

    results = []
    for name, change in (("real", dict), ("spoiled", spoiled)):
        valid = list(map(change, records(12, seed=1)))
        tokens = tokenized(tmp_path / name, list(map(change, records(200))), valid)
        network, recipe = unsupervised(tokens)
        warmup = systems.monolingual(
            "warmup", systems.Material(tokens, network.vocabulary, 8, pool=True), 3
        )
        curves = [
            loop.train(network, phase, TRAINING, 1, tmp_path / name / phase.name)
            for phase in (warmup, recipe)
        ]
        results.append((network, curves))
    (first, first_curves), (second, second_curves) = results
    assert "lexicon" in first_curves[1][0] and first_curves == second_curves
    assert first.vocabulary == second.vocabulary
    assert same_weights(first.state_dict(), second.state_dict())


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_killed_and_resumed_equals_uninterrupted(tokens, tmp_path, monkeypatch, precision):
    monkeypatch.setenv("XSUM_PRECISION", precision)
    settings = TRAINING.model_copy(update={"validations": 3})
    whole, recipe = unsupervised(tokens, steps=24)
    curve = loop.train(whole, recipe, settings, 1, tmp_path / "whole")
    steps = []

    def counted(settings, step, total):
        steps.append(step)
        if len(steps) == 20:
            raise KeyboardInterrupt
        return learning_rate(settings, step, total)

    monkeypatch.setattr(loop, "learning_rate", counted)
    with pytest.raises(KeyboardInterrupt):
        loop.train(unsupervised(tokens)[0], recipe, settings, 1, tmp_path / "killed")
    resumed = unsupervised(tokens)[0]
    assert loop.train(resumed, recipe, settings, 1, tmp_path / "killed") == curve
    assert steps[20] == 17
    assert same_weights(resumed.state_dict(), whole.state_dict())


def test_a_nan_stops_training_and_keeps_the_last_good_state(tokens, tmp_path, monkeypatch):
    network, recipe = unsupervised(tokens, steps=12)

    def poison(settings, step, total):
        if step == 8:
            network.mappers[0].bias.data[0] = torch.nan
        return 0.001

    monkeypatch.setattr(loop, "learning_rate", poison)
    with pytest.raises(UserError, match=r"dis loss became nan at step 8.*last good state"):
        loop.train(network, recipe, TRAINING, 1, tmp_path / "checkpoint")
    monkeypatch.setattr(loop, "learning_rate", learning_rate)
    assert np.isfinite(
        loop.train(network, recipe, TRAINING, 1, tmp_path / "checkpoint")[-1]["valid_loss"]
    )


def test_the_best_checkpoint_is_kept(tokens, tmp_path, monkeypatch):
    seen, scores = [], iter([10, 30, 20])

    def validate(network, checks, rewards):
        seen.append({name: weight.clone() for name, weight in network.state_dict().items()})
        return {"valid_overlap": next(scores)}

    monkeypatch.setattr(loop, "validate", validate)
    network, recipe = unsupervised(tokens, steps=3)
    loop.train(
        network, recipe, TRAINING.model_copy(update={"validations": 3}), 1, tmp_path / "checkpoint"
    )
    assert [same_weights(network.state_dict(), weights) for weights in seen] == [False, True, False]


def test_one_step_is_validated_and_changes_the_weights(tokens, tmp_path):
    network, recipe = unsupervised(tokens, steps=1)
    before = network.embedding.clone()
    (point,) = loop.train(network, recipe, TRAINING, 1, tmp_path / "checkpoint")
    assert (
        point["step"] == 1 and "valid_loss" in point and not torch.equal(before, network.embedding)
    )


def test_each_epoch_holds_each_record_once(tokens, vocabulary):
    data = systems.Material(tokens, vocabulary, 10, pool=False)
    stream = batches([data.draw(data.within[0])], [], seed=3, first_step=0)
    seen = Counter(tuple(text) for batch in islice(stream, 60) for text in batch.fields["en_text"])
    assert len(seen) == 300 and set(seen.values()) == {2}


@pytest.mark.parametrize("lambda_summ", [0, 0.5])
def test_supervised_training_translates_only_the_texts_that_lack_a_translation(
    tmp_path, lambda_summ
):
    english = [
        {name: value for name, value in record.items() if not name.startswith("zh")}
        for record in records(100, seed=7)
    ]
    tokens = tokenized(tmp_path, [*records(100), *english])
    data = systems.Material(tokens, vocabulary := full_vocabulary(tokens), 8, pool=False)
    settings = SUPERVISED.model_copy(update={"lambda_summ": lambda_summ, "lambda_lexicon": 0.5})
    recipe = systems.supervised(data, settings, Lexicon([("zh", "call", "硬盘", 1.0)]))
    batch = next(batches(recipe.draws, recipe.transforms, 0, 0))
    assert batch.rows("zh_text").tolist() == list(range(8)) and not len(batch.rows("en_gloss"))
    assert batch.rows("zh_gloss", "en_summary").tolist() == [8, 9]
    call, disk = vocabulary.encode(["call", "硬盘"])
    glossed = np.concatenate(batch.fields["zh_gloss"])
    assert disk in glossed and call not in glossed
    step = Stepper(new_network(vocabulary), recipe.updates, TRAINING)
    assert step(batch, 0.01)[step.names.index("lexicon")] > 0
    assert not systems.supervised(data, settings, Lexicon()).transforms


def test_the_learning_rate_follows_section_6_5():
    paper = TRAINING.model_copy(
        update={"learning_rate": 3e-4, "ramp": 2000, "decay": "inverse-sqrt"}
    )
    rates = [learning_rate(paper, step, 100_000) for step in (0, 1000, 2000, 8000)]
    assert rates == pytest.approx([1e-7, 1.5005e-4, 3e-4, 1.5e-4])


@pytest.mark.parametrize("shape", [(2, 8, 24), (2, 24, 8)])
def test_muon_evens_out_the_singular_values(shape):
    gradient = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    left, _, right = torch.linalg.svd(gradient, full_matrices=False)
    assert torch.linalg.matrix_norm(orthogonalize(gradient) - left @ right, 2).max() < 0.35


def test_more_words_leave_a_model_as_it_was(model, tmp_path):
    network = folder.load(model)
    more = [r | {"en_text": f"{r['en_text']} Brand new", "zh_summary": "崭新"} for r in records(20)]
    wider = folder.widen(network, pool_vocabulary(tokenized(tmp_path, more)))
    assert {"brand", "崭新"} <= wider.vocabulary.index.keys()
    for word, number in network.vocabulary.index.items():
        place = wider.vocabulary.index[word]
        assert torch.equal(wider.embedding[place], network.embedding[number])
        assert number not in network.span("zh") or place in wider.span("zh")


def test_the_paper_preset_takes_a_step_at_its_full_size(tmp_path, tokens, vocabulary):
    (path := tmp_path / "params.yaml").write_text(
        (ROOT / "params.yaml").read_text().replace("preset: small", "preset: paper")
    )
    params = config.load(path)
    words = {"en": [f"w{n}" for n in range(60_000)], "zh": [f"字{n}" for n in range(90_000)]}
    full = Vocabulary.build(
        {name: Counter(own) for name, own in words.items()}, [(), ()], {}, params.tokens
    )
    network = Network(params.model, full)
    assert network.embedding.shape == (130_011, 512) and len(network.encoders[0].own) == 6
    assert (
        not network.pointer
        and not params.unsupervised.lexicon
        and len(network.span("en")) == len(full)
    )
    recipe = systems.unsupervised(
        systems.Material(tokens, full, 2, pool=True), params.unsupervised, Lexicon()
    )
    before = network.decoders[0].feed_forward[5].output.weight.clone()
    losses = Stepper(network, recipe.updates, params.training)(
        next(batches(recipe.draws, [], 0, 0)), 3e-4
    )
    assert losses.isfinite().all() and len(losses) == 5
    assert not torch.equal(before, network.decoders[0].feed_forward[5].output.weight)


@pytest.mark.parametrize("scalenorm", [True, False])
def test_off_the_cpu_no_loss_reads_a_value_back(tokens, vocabulary, monkeypatch, scalenorm):
    """The meta device takes a GPU's branches, and has no values that could be read."""
    monkeypatch.setattr(torch, "is_autocast_enabled", lambda kind=None: False)
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())
    network = new_network(vocabulary, scalenorm=scalenorm).to("meta")
    network.dropout, lexicon = 0.1, Lexicon([("zh", "disk", "硬盘", 1.0)])
    pool, full = (systems.Material(tokens, vocabulary, 4, pool) for pool in (True, False))
    for recipe in (
        systems.supervised(full, SUPERVISED),
        systems.unsupervised(pool, UNSUPERVISED, lexicon),
    ):
        run = Pass(network, next(batches(recipe.draws, recipe.transforms, 0, 0)), smoothing=0.1)
        sum(
            term.objective.total(run) for update in recipe.updates for term in update.terms
        ).backward()
    assert all(weight.grad.shape == weight.shape for weight in network.parameters())


def test_the_fused_attention_of_a_gpu_equals_that_of_the_cpu(monkeypatch):
    stack, bias = torch.randn(6, 3, 5, 4), torch.randn(3, 1, 5)
    expected = attend(bias, stack)
    monkeypatch.setattr(torch.Tensor, "is_cpu", False)
    torch.testing.assert_close(attend(bias, stack), expected)
    torch.testing.assert_close(attend(bias, stack[:2, :, :1], stack[2:]), expected[:, :, :1])
