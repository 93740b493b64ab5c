from itertools import product

import numpy as np
import pytest
import torch
from conftest import new_network, records

from xsum import Summarizer
from xsum.config import Decoding
from xsum.lexicon.table import Lexicon
from xsum.model import folder
from xsum.model.decoding import Frozen
from xsum.model.quantized import Quantized
from xsum.model.search import Search


@pytest.fixture(
    params=[
        {},
        {"pointer": False},
        {"coverage": True},
        {"restrict": False, "share": False, "scalenorm": False},
    ]
)
def network(vocabulary, request):
    network = new_network(vocabulary, shaken=True, **request.param).eval()
    network.embedding.data[vocabulary.end] *= 2.5  # so that summaries end at many lengths
    if network.pointer:
        entries = [
            ("en", "硬盘", "disk", 0.6),
            ("en", "硬盘", "region", 0.3),
            ("en", "创建", "create", 0.9),
        ]
        network.pointer.learn(Lexicon(entries), vocabulary)
    return network


@pytest.fixture
def texts(vocabulary, sequences):
    return [
        *sequences("zh", 3, 9, 1, 20, 6, 6, 14),
        vocabulary.encode(["硬盘", "Zork", "罕见", "zork"]),
    ]


@torch.no_grad()
def log_probs(network, text, summaries):
    memory = network.into(network.encode([text] * len(summaries), "zh"), "en")
    found = network.likelihood(memory, [np.array(summary, int) for summary in summaries]).log_probs
    return found.split([len(summary) + 1 for summary in summaries])


def writable(network, text):
    words = {*network.span("en")} - {*network.vocabulary.unwritable, network.vocabulary.end}
    if network.pointer:
        offers = network.offers(network.into(network.encode([text], "zh"), "en"))
        words |= set(offers.words[offers.chances > 0].tolist())
    return sorted(words)


def test_the_copy_bonus_shifts_the_odds_of_pointing(vocabulary, texts):
    network = new_network(vocabulary, shaken=True).eval()
    plain, raised = (
        Search(6, beam=2, copy_bonus=b)(Frozen(network), texts, "zh", "zh") for b in (0, 2)
    )
    network.pointer.gate.bias.data -= 2
    expected = Search(6, beam=2)(Frozen(network), texts, "zh", "zh")
    scores = [[found.score for found in own] for own in (plain, raised, expected)]
    assert scores[0] != scores[1] == pytest.approx(scores[2], abs=1e-4)


def test_a_beam_of_one_is_greedy(network, texts):
    for text, found in zip(texts, Search(6)(Frozen(network), texts, "zh", "en"), strict=True):
        summary, words = [], writable(network, text)
        while len(summary) < 6:
            ending, *others = log_probs(
                network, text, [summary, *([*summary, word] for word in words)]
            )
            chances = [scores[-2] for scores in others]
            if summary and ending[-1] > max(chances):
                break
            summary.append(words[np.argmax(chances)])
        assert found.ids == summary


@pytest.mark.parametrize("penalty", [0, 1])
def test_a_hypothesis_rescored_gives_its_search_score(network, texts, penalty):
    search = Search(12, beam=4, length_penalty=penalty)
    for text, found in zip(texts, search(Frozen(network), texts, "zh", "en"), strict=True):
        (scores,) = log_probs(network, text, [found.ids])
        assert found.score == pytest.approx(scores.sum().item() / len(scores) ** penalty, abs=1e-3)


def test_a_wide_beam_does_not_stop_before_the_best_summary(network, texts):
    words = writable(network, text := texts[-1])
    every = [list(summary) for length in (1, 2) for summary in product(words, repeat=length)]
    best = every[np.argmax([scores.mean() for scores in log_probs(network, text, every)])]
    assert Search(2, beam=64)(Frozen(network), [text], "zh", "en")[0].ids == best


def test_a_summary_does_not_depend_on_its_neighbours(network, texts):
    together, alone = (
        Search(12, beam=3, batch_size=size)(Frozen(network), texts, "zh", "en") for size in (8, 1)
    )
    assert [found.ids for found in together] == [found.ids for found in alone]


@pytest.mark.parametrize("size", [1, 2, 3])
def test_no_run_of_words_comes_twice(network, texts, size):
    for found in Search(10, min_length=10, beam=2, no_repeat=size)(
        Frozen(network), texts, "zh", "en"
    ):
        runs = [tuple(found.ids[start : start + size]) for start in range(11 - size)]
        assert len(found.ids) == 10 and len(set(runs)) == len(runs)
        assert np.diff(found.ids).all()


def test_a_penalty_keeps_a_word_from_coming_again_soon(network, texts):
    def gaps(penalty):
        found = Search(14, min_length=14, beam=2, repeat_penalty=penalty)(
            Frozen(network), texts, "zh", "en"
        )
        return [b - a for f in found for b in range(14) for a in range(b) if f.ids[a] == f.ids[b]]

    assert min(gaps(0)) < 9 == min(gaps(100))


def test_an_unknown_word_token_is_never_written(vocabulary):
    network = new_network(vocabulary).eval()
    network.embedding.data[vocabulary.unwritable] *= 50
    text = vocabulary.encode(["<unk>", "<unk>", "罕见"])
    (found,) = Search(8, beam=2)(Frozen(network), [text], "zh", "en")
    assert found.ids and not {*found.ids} & {*vocabulary.unwritable, *text.tolist()}


def test_the_name_bonus_brings_one_unknown_name_and_nothing_else(model):
    texts = [f"本接口用于创建地域 {new} 的COS硬盘。" for new in ("Zork Quux", "zork", "罕见")]
    plain, raised = (
        Summarizer(folder.load(model), Decoding(name_bonus=bonus)).summarize(texts, to="zh")
        for bonus in (0, 50)
    )
    assert [sum(name in found[0] for name in ("Zork", "Quux")) for found in (plain, raised)] == [
        0,
        1,
    ]
    assert plain[1:] == raised[1:]


def test_reduced_precision_writes_the_same_with_a_trained_model(model, vocabulary, monkeypatch):
    texts = [
        vocabulary.encode(f"本 接口 用于 {verb} 地域 7 的 COS 硬盘 。".split())
        for verb in ("创建", "删除")
    ]
    full = Search(8, beam=4)(Frozen(folder.load(model)), texts, "zh", "en")
    monkeypatch.setenv("XSUM_PRECISION", "bf16")
    half = Search(8, beam=4)(Frozen(folder.load(model)), texts, "zh", "en")
    assert [found.ids for found in full] == [found.ids for found in half]


def test_across_languages_only_names_are_copied(vocabulary):
    network = new_network(vocabulary)
    text = vocabulary.encode(words := ["delete", "the", "Redis", "disk", "ZorkDB", "硬盘"])
    for source, target, expected in (
        ("en", "zh", ["Redis", "ZorkDB", "硬盘"]),
        ("zh", "en", words[:5]),
    ):
        offers = network.offers(network.into(network.encode([text], source), target))
        assert vocabulary.decode(offers.words[offers.chances > 0].tolist(), words) == expected


needs_avx = pytest.mark.skipif(
    not torch.backends.cpu.get_cpu_capability().startswith("AVX"), reason="int8 needs AVX"
)


@needs_avx
def test_int8_products_are_close_and_no_row_affects_another():
    torch.manual_seed(0)
    # Equal signs give the largest sums, which must not overflow.
    weight = torch.cat([torch.randn(40, 64), torch.ones(1, 64), torch.zeros(1, 64)])
    x = torch.cat([torch.randn(8, 64) * torch.logspace(-3, 3, 8)[:, None], torch.ones(1, 64)])
    layer, exact = Quantized(weight), x @ weight.T
    assert ((layer(x) - exact).norm(dim=1) < 0.02 * exact.norm(dim=1)).all()
    assert layer(x)[-1, -2:].tolist() == pytest.approx([64, 0], abs=1e-3)
    assert torch.equal(layer(x)[2:3], layer(x[2:3]))


@needs_avx
def test_int8_writes_what_fp32_does(model, monkeypatch):
    texts = [record["zh_text"] for record in records(20, seed=5)]
    expected = Summarizer.load(model).summarize(texts, to="en")
    monkeypatch.setenv("XSUM_PRECISION", "int8")
    assert Frozen(folder.load(model)).products == torch.int8
    assert Summarizer.load(model).summarize(texts, to="en") == expected
