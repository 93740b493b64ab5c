from dataclasses import replace

import numpy as np
import pytest
import torch
from conftest import SUPERVISED, TRAINING, UNSUPERVISED, new_network
from reference import Reference

from xsum.lexicon.table import Lexicon
from xsum.model import kernels, prediction
from xsum.model.pointer import Coverage, Pointing
from xsum.training import systems
from xsum.training.batches import Batch, batches
from xsum.training.objectives import (
    BackTranslation,
    Cycle,
    Discrimination,
    Generation,
    Pass,
    Reconstruction,
    Summarization,
)
from xsum.training.recipe import Update
from xsum.training.stepper import Stepper

LEXICON = Lexicon([("zh", "disk", "硬盘", 1.0), ("en", "硬盘", "disk", 1.0)])


@pytest.fixture
def network(vocabulary):
    return new_network(vocabulary, shaken=True, pointer=False, layers=2)


@pytest.fixture
def batch(sequences):
    return Batch(
        {
            "en_text": sequences("en", 7, 2, 12),
            "zh_text": sequences("zh", 3, 9, 5),
            "en_summary": sequences("en", 2, 4, 1),
            "zh_summary": sequences("zh", 3, 0, 2),  # one record lacks it
        }
    )


def mean(network, batch, *objectives):
    return sum(o.total(Pass(network, batch)).item() / o.count(batch) for o in objectives)


def pairs(batch, *fields):
    rows = zip(*(batch.fields[field] for field in fields), strict=True)
    return [row for row in rows if all(map(len, row))]


def close(values):
    return pytest.approx(np.mean(values), rel=1e-4)


def test_scalenorm_is_eq_2():
    expected = [[3 / 5 * 2, 4 / 5 * 2, 0, 0]]
    assert np.allclose(kernels.scale_norm(torch.tensor([[3.0, 4, 0, 0]])), expected)


def test_summarization_loss_is_eq_3(network, batch):
    r = Reference(network)
    losses = [
        x
        for t, s in pairs(batch, "en_text", "en_summary")
        for x in r.token_losses(r.encode(t), s, "en")
    ]
    assert mean(network, batch, Summarization("en_text", "en_summary")) == close(losses)


def test_cross_lingual_loss_is_eq_13(network, batch):
    r = Reference(network)
    losses = [
        x
        for t, s in pairs(batch, "en_text", "zh_summary")
        for x in r.token_losses(r.map(r.encode(t), "en"), s, "zh")
    ]
    assert mean(network, batch, Summarization("en_text", "zh_summary")) == close(losses)


def test_adversarial_losses_are_eq_5_and_6(network, batch):
    r = Reference(network)
    real = np.array([r.is_real(r.encode(x), "en") for x in batch.fields["en_text"]])
    mapped = np.array([r.is_real(r.map(r.encode(y), "zh"), "en") for y in batch.fields["zh_text"]])
    dis, gen = (
        [kind(text, "en") for text in ("en_text", "zh_text")]
        for kind in (Discrimination, Generation)
    )
    assert mean(network, batch, *dis) == close(-np.log(1 - mapped) - np.log(real))
    assert mean(network, batch, *gen) == close(-np.log(mapped) - np.log(1 - real))


def test_cycle_loss_is_eq_8(network, batch):
    r = Reference(network)
    z = np.vstack([r.encode(x) for x in batch.fields["en_text"]])
    norms = np.linalg.norm(z - r.map(r.map(z, "en"), "zh"), axis=1)
    assert mean(network, batch, Cycle("en_text", via="zh")) == close(norms / np.sqrt(32))


def test_back_translation_loss_is_eq_9(network, batch):
    r = Reference(network)
    losses = [
        x
        for t, s in pairs(batch, "zh_text", "zh_summary")
        for x in r.token_losses(r.map(r.map(r.encode(t), "zh"), "en"), s, "zh")
    ]
    assert mean(network, batch, BackTranslation("zh_text", "zh_summary", via="en")) == close(losses)


def test_reconstruction_loss_is_eq_14(network, batch):
    r = Reference(network)
    gaps = [
        r.encode(x).mean(0) - r.map(r.encode(y), "zh").mean(0)
        for x, y in pairs(batch, "en_text", "zh_text")
    ]
    norms = np.linalg.norm(gaps, axis=1)
    assert mean(network, batch, Reconstruction("zh_text", "en_text")) == close(norms / np.sqrt(32))


def test_without_mappers_the_encodings_are_compared_directly(vocabulary, batch):
    network = new_network(vocabulary, mappers=False)
    r = Reference(network)
    gaps = [
        r.encode(x).mean(0) - r.encode(y).mean(0) for x, y in pairs(batch, "en_text", "zh_text")
    ]
    assert mean(network, batch, Reconstruction("zh_text", "en_text")) == close(
        np.linalg.norm(gaps, axis=1) / 32**0.5
    )


def test_pointer_mixes_generating_and_copying(vocabulary, batch):
    network = new_network(vocabulary)
    r = Reference(network)
    losses = [
        x
        for t, s in pairs(batch, "en_text", "en_summary")
        for x in r.token_losses(r.encode(t), s, "en", t)
    ]
    assert mean(network, batch, Summarization("en_text", "en_summary")) == close(losses)


def test_the_hand_written_gradients_match_finite_differences(vocabulary, batch):
    network = new_network(vocabulary, shaken=True, layers=2).double().train()
    network.dropout = 0.2

    def loss():
        torch.manual_seed(0)
        return Summarization("en_text", "zh_summary").total(Pass(network, batch))

    weights = list(network.parameters())
    found = [
        (w, g)
        for w, g in zip(
            weights, torch.autograd.grad(loss(), weights, allow_unused=True), strict=True
        )
        if g is not None
    ]
    assert len(found) > 25
    for weight, gradient in found:
        step = 1e-3 * gradient / gradient.norm()
        weight.data += step
        above = loss().item()
        weight.data -= 2 * step
        below = loss().item()
        weight.data += step
        assert (above - below) / 2e-3 == pytest.approx(gradient.norm().item(), rel=0.03, abs=2e-3)


def test_fp32_products_have_the_usual_gradient():
    x, weight = torch.randn(5, 8, requires_grad=True), torch.randn(3, 8, requires_grad=True)
    ours = torch.autograd.grad(kernels.linear(x, weight).square().sum(), (x, weight))
    torch.testing.assert_close(
        ours, torch.autograd.grad((x @ weight.T).square().sum(), (x, weight))
    )


def test_logits_in_pieces_give_the_same_loss_and_gradient(network, batch, monkeypatch):
    def run():
        loss = Summarization("en_text", "en_summary").total(Pass(network, batch, smoothing=0.1))
        return loss, *torch.autograd.grad(loss, network.embedding)

    whole = run()
    monkeypatch.setattr(prediction, "_MOST_LOGITS", 100)
    torch.testing.assert_close(run(), whole)


def test_dropout_keeps_the_mean_and_draws_new_masks():
    first, second = (kernels.dropout(torch.ones(200, 200), 0.2) for _ in range(2))
    assert first.mean().item() == pytest.approx(1, abs=0.02)
    assert ((first == 0) & (second == 0)).float().mean().item() == pytest.approx(0.04, abs=0.01)


def recipes(tokens, vocabulary, **changes):
    pool, full = (systems.Material(tokens, vocabulary, 4, pool) for pool in (True, False))
    return {
        "supervised": systems.supervised(full, SUPERVISED.model_copy(update=changes)),
        "unsupervised": systems.unsupervised(
            pool, UNSUPERVISED.model_copy(update=changes), LEXICON
        ),
    }


@pytest.mark.parametrize("share", [True, False])
@pytest.mark.parametrize(
    ("system", "name", "reached"),
    [
        ("unsupervised", "dis", "discriminators"),
        ("unsupervised", "summ", "embedding encoders decoders pointer"),
        ("unsupervised", "gen", "embedding encoders mappers"),
        ("unsupervised", "cyc", "embedding encoders mappers"),
        ("unsupervised", "back", "embedding decoders pointer mappers"),
        ("unsupervised", "lexicon", "embedding encoders decoders pointer mappers"),
        ("supervised", "summ", "embedding encoders decoders pointer"),
        ("supervised", "xsumm", "embedding encoders decoders pointer mappers"),
        ("supervised", "rec", "embedding encoders mappers"),
    ],
)
def test_each_loss_changes_just_its_own_parameters(
    tokens, vocabulary, system, name, reached, share
):
    network, recipe = (
        new_network(vocabulary, shaken=True, share=share),
        recipes(tokens, vocabulary)[system],
    )
    before = {key: weight.clone() for key, weight in network.named_parameters()}
    updates = [
        Update([t for t in update.terms if t.name == name], update.parts)
        for update in recipe.updates
    ]
    Stepper(network, updates, TRAINING)(next(batches(recipe.draws, recipe.transforms, 0, 0)), 0.01)
    changed = {
        key for key, weight in network.named_parameters() if not torch.equal(weight, before[key])
    }
    assert changed == {key for key in before if key.partition(".")[0] in reached.split()}


@pytest.mark.parametrize(("lambda_gen", "least", "most"), [(1, 0, 0.7), (0, 0.9, 1.1)])
def test_the_discriminators_lead_turned_mappers_back(tokens, vocabulary, lambda_gen, least, most):
    """Both languages have the same words here, in unpaired texts, so the right map is none."""
    network = new_network(vocabulary, pointer=False, discriminator=64)
    noise = 0.08 * torch.randn(32, 32)
    for mapper, sign in zip(network.mappers, (1, -1), strict=True):
        mapper.weight.data = torch.linalg.matrix_exp(sign * (noise - noise.T))
    changes = {"lambda_gen": lambda_gen, "dis_iters": 5, "dis_rate": 0.02}
    judges, rest = systems.unsupervised(
        systems.Material(tokens, vocabulary, 8, pool=True),
        UNSUPERVISED.model_copy(update=changes),
        Lexicon(),
    ).updates
    step = Stepper(network, [judges, replace(rest, parts=["mappers"])], TRAINING)
    chance = np.random.default_rng(0)

    def texts(count):
        return list(chance.choice(vocabulary.span("en")[-8:], (count, 3), p=np.arange(1, 9) / 36))

    def error(encoding):
        return (network.into(encoding, "zh").mean() - encoding.mean()).norm().item()

    before = error(encoding := network.encode(texts(200), "en"))
    for rate in np.linspace(0.002, 0, 250).tolist():
        step(Batch({"en_text": texts(32), "zh_text": texts(32)}), rate)
    assert least < error(encoding) / before < most


def test_the_totals_are_eq_10_and_15(tokens, vocabulary):
    weights = {
        name: sorted((term.name, term.weight) for term in recipe.updates[-1].terms)
        for name, recipe in recipes(tokens, vocabulary).items()
    }
    assert weights["supervised"] == sorted(2 * [("xsumm", 1), ("summ", 0.5), ("rec", 5)])
    both = [("summ", 1), ("gen", 1), ("gen", 1), ("cyc", 5), ("back", 2), ("lexicon", 1)]
    assert weights["unsupervised"] == sorted(2 * both)


def test_a_weight_of_zero_removes_its_loss_and_cost(tokens, vocabulary):
    recipe = recipes(tokens, vocabulary, lambda_gen=0, lambda_back=0, lambda_lexicon=0)[
        "unsupervised"
    ]
    assert Stepper(new_network(vocabulary), recipe.updates, TRAINING).names == ["summ", "cyc"]
    assert not recipe.transforms


def test_coverage_shuns_covered_places_and_penalizes_the_overlap():
    coverage, scores = Coverage(2), torch.tensor([[[np.log(3), 0.0], [np.log(3), 0.0]]])
    coverage.aversion.data.fill_(2 * np.log(3))
    attention = coverage(scores, None)
    # The second step's odds are 3 * 9 ** -(3 / 4 - 1 / 4), which is 1.
    assert attention.flatten().tolist() == pytest.approx([0.75, 0.25, 0.5, 0.5])
    assert Pointing(None, attention, None).revisited()[0].tolist() == pytest.approx([0, 0.75])


def test_the_coverage_loss_is_added_for_each_token(vocabulary, sequences):
    network = new_network(vocabulary, coverage=True).eval()
    batch = Batch({"en_text": sequences("en", 1, 1), "en_summary": sequences("en", 2, 4)})
    plain, covered = (
        Summarization("en_text", "en_summary").total(Pass(network, batch, coverage=weight)).item()
        for weight in (0, 0.5)
    )
    # With one place to attend to, every step but the first revisits it whole.
    assert covered - plain == pytest.approx(0.5 * (2 + 4), abs=1e-3)
