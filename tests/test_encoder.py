"""A pretrained encoder, for which a tiny one with random weights stands in."""

import shutil

import numpy as np
import pytest
import torch
import yaml
from conftest import (
    ROOT,
    SHAPE,
    SUPERVISED,
    TRAINING,
    UNSUPERVISED,
    records,
    same_weights,
    tiny_encoder,
)

from xsum import Summarizer
from xsum.config import Decoding
from xsum.errors import UserError
from xsum.lexicon.meanings import meanings
from xsum.lexicon.table import Lexicon
from xsum.model import folder
from xsum.model.encoder import FOLDER, Encoder, fetch
from xsum.model.network import Network
from xsum.model.packing import Layout
from xsum.model.reader import Origin
from xsum.model.storing import corpus_states
from xsum.tokens.store import full_vocabulary
from xsum.tokens.stored import Stored, store
from xsum.training import systems
from xsum.training.batches import batches
from xsum.training.loop import train
from xsum.training.stepper import Stepper

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def encoded(tokens, tmp_path_factory):
    path = tmp_path_factory.mktemp("encoded")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XSUM_PRECISION", "fp32")
        fetch(str(tiny_encoder(path / "original")), path / FOLDER)
        store(path, corpus_states(Encoder(path / FOLDER), tokens, CPU))
    return path


def reading_network(encoded, tokens, fine_tune=False):
    torch.manual_seed(0)
    vocabulary = full_vocabulary(tokens)
    shape = SHAPE.model_copy(update={"encoder": "tiny", "fine_tune": fine_tune})
    network = Network(shape, vocabulary, Encoder(encoded / FOLDER))
    network.pointer.learn(Lexicon(), vocabulary)
    network.reader.learn(meanings(encoded, tokens, vocabulary, pool=False), network.embedding)
    return network


def test_a_words_state_is_the_mean_of_its_subwords(encoded):
    from transformers import AutoModel, AutoTokenizer

    inputs = AutoTokenizer.from_pretrained(encoded / FOLDER)("to cos硬盘.", return_tensors="pt")
    model = AutoModel.from_pretrained(encoded / FOLDER, dtype=torch.float32)
    with torch.no_grad():
        hidden = model(inputs.input_ids)[0][0]
    means = torch.stack([part.mean(0) for part in hidden[1:-1].split([2, 3, 2, 1])])
    expected = (means - means.mean(1, keepdim=True)) / means.std(1, correction=0, keepdim=True)
    texts = [["a"] * 300, ["to", "cos", "硬盘", "."], ["x" * 150] * 5]
    long, found, dense = Encoder(encoded / FOLDER)(texts, CPU)
    assert torch.allclose(found, expected, atol=1e-3)
    assert (len(long), len(dense)) == (300, 5) and dense.isfinite().all()


def test_stored_states_stand_for_fresh_ones_even_with_hidden_names(encoded, tokens, monkeypatch):
    network = reading_network(encoded, tokens)
    data = systems.Material(tokens, vocabulary := network.vocabulary, 8, pool=False)
    texts = data.train.read("zh_text", np.arange(3))
    assert (texts[0] >= len(vocabulary)).any()
    layout = Layout.of(texts, CPU)
    fresh = network.reader.states(texts, "zh", layout)
    network.reader.stored, names = Stored(encoded), vocabulary.names.nonzero()[0]
    monkeypatch.setattr(network.reader, "encoder", None)
    hidden = dict(zip(names, vocabulary.hidden(names, np.random.default_rng(0)), strict=True))
    shown = [np.array([hidden.get(number, number) for number in text]) for text in texts]
    assert not np.array_equal(shown[0], texts[0])
    stored = network.reader.states(shown, "zh", layout)
    assert (stored - fresh).norm() < 0.05 * fresh.norm()


@pytest.mark.skipif(
    not torch.backends.cpu.get_cpu_capability().startswith("AVX"), reason="int8 needs AVX"
)
def test_int8_states_are_close_and_leave_the_encoder_as_it_was(encoded, monkeypatch):
    encoder, found = Encoder(encoded / FOLDER), []
    for name in ("fp32", "int8", "fp32"):
        monkeypatch.setenv("XSUM_PRECISION", name)
        found += encoder([["create", "cos", "硬盘"]], CPU)
    assert 0 < (found[1] - found[0]).norm() < 0.03 * found[0].norm()
    assert torch.equal(found[2], found[0])


def test_a_gloss_borrows_its_texts_states_with_the_meanings_exchanged(encoded, tokens):
    network = reading_network(encoded, tokens)
    reader, vocabulary = network.reader, network.vocabulary
    texts = [vocabulary.encode(words) for words in (["user"], ["create", "zork", "disk"])]
    states = reader.states(texts, "en", Layout.of(texts, CPU)).numpy()
    glosses = [vocabulary.encode(words) for words in (["用户"], ["硬盘", "zork"])]
    origin, layout = Origin(texts, "en", [np.array([0]), np.array([2, 1])]), Layout.of(glosses, CPU)
    found = reader.borrowed(origin, layout.ids(glosses), layout).numpy()
    for row, place, pair in ((0, 0, ["user", "用户"]), (1, 3, ["disk", "硬盘"])):
        old, new = reader.vectors.numpy()[vocabulary.encode(pair)]
        share = states[place] @ old
        assert np.allclose(found[row], states[place] - share * old + share * new, atol=1e-5)
    assert np.array_equal(found[2], states[2])


def test_no_unsupervised_step_runs_a_frozen_encoder(encoded, tokens):
    network = reading_network(encoded, tokens)
    network.reader.stored, network.reader.encoder = Stored(encoded), None
    pool = systems.Material(tokens, network.vocabulary, 8, pool=True)
    recipe = systems.unsupervised(pool, UNSUPERVISED, Lexicon([("zh", "disk", "硬盘", 1.0)]))
    step = Stepper(network, recipe.updates, TRAINING.model_copy(update={"accumulate": 2}))
    losses = step(next(batches(recipe.draws, recipe.transforms, 0, 0)), 0.001)
    assert losses[step.names.index("lexicon")] > 0


def test_only_a_word_that_cannot_be_copied_gets_a_stand_in(encoded, tokens):
    network = reading_network(encoded, tokens)
    vocabulary = network.vocabulary
    text = vocabulary.encode(["硬盘", "Zork", "罕见", "<unk>"])
    encoding = network.encode([text], "zh")
    abroad = encoding.abroad[:4].numpy()
    assert (abroad == text).tolist() == [True, True, False, True]
    assert vocabulary.counts[0][abroad[2]] > 0
    assert text[2] in network.offers(encoding).words


@pytest.mark.parametrize("fine_tune", [False, True])
def test_the_encoder_trains_if_asked_and_the_folder_holds_it(encoded, tokens, tmp_path, fine_tune):
    shutil.copytree(encoded, copy := tmp_path / "encoded")
    network, words = reading_network(copy, tokens, fine_tune), [["create", "disk"]]
    (before,) = network.reader.encoder(words, CPU)
    data = systems.Material(tokens, network.vocabulary, 8, pool=False)
    train(network, systems.supervised(data, SUPERVISED), TRAINING, 1, tmp_path / "checkpoint")
    (after,) = network.reader.encoder(words, CPU)
    assert torch.equal(before, after) != fine_tune
    texts = [record["zh_text"] + "罕见" for record in records(5, seed=7)]
    expected = Summarizer(network).summarize(texts, to="en")
    folder.save(network, saved := tmp_path / "model")
    shutil.rmtree(copy)
    loaded = folder.load(saved)
    assert same_weights(loaded.state_dict(), network.state_dict())
    assert torch.equal(loaded.reader.encoder(words, CPU)[0], after)
    assert Summarizer(loaded).summarize(texts, to="en") == expected
    (saved / FOLDER / "model.safetensors").write_bytes(b"")
    with pytest.raises(UserError, match=r"encoder/model\.safetensors is missing or damaged"):
        folder.load(saved)


def test_a_trained_network_keeps_its_words_and_learns_the_new_ones(encoded, tokens):
    network, disk = reading_network(encoded, tokens), full_vocabulary(tokens).index["disk"]
    vectors, embedding = network.reader.vectors.clone(), network.embedding.data.normal_().clone()
    network.reader.vectors[disk] = 0
    pooled = meanings(encoded, tokens, network.vocabulary, pool=True)
    network.reader.learn(pooled, network.embedding)
    assert network.reader.vectors[disk] @ vectors[disk] > 0.9
    assert (network.embedding != embedding).any(1).nonzero().tolist() == [[disk]]


def test_the_commands_decode_such_a_model_as_the_best_preset_does(encoded, tokens):
    best = yaml.safe_load((ROOT / "params.yaml").read_bytes())["presets"]["best"]["decoding"]
    assert Summarizer(reading_network(encoded, tokens)).decoding == Decoding(**best)


def test_a_folder_without_an_encoder_is_refused(tmp_path):
    with pytest.raises(UserError, match=r"set model\.encoder"):
        fetch(str(tmp_path), tmp_path / "copy")
