import random
from itertools import product

import numpy as np
import pytest
from conftest import NOUNS, VERBS, new_network, records, tokenized
from nltk.translate import AlignedSent, IBMModel1, IBMModel2

from xsum.auxiliary.dictionary import word_pairs
from xsum.errors import UserError
from xsum.lexicon import align, induce
from xsum.lexicon.mine import refine
from xsum.lexicon.table import Lexicon
from xsum.reading.lines import Decoder
from xsum.tokens.store import Split, pool_vocabulary


def best(lexicon, target):
    return {
        word: translation
        for language, word, translation, _ in lexicon.entries[::-1]
        if language == target
    }


@pytest.mark.parametrize("peer", [IBMModel1, IBMModel2])
def test_the_ibm_models_give_the_tables_of_nltk(peer):
    chance = np.random.default_rng(0)
    # NLTK's Model 1 counts a word that comes twice in a sentence as half, so none does here.
    sources, targets = (
        [chance.permutation(9)[: chance.integers(2, 5)] for _ in range(60)] for _ in range(2)
    )
    expected = peer(
        [AlignedSent(t.tolist(), s.tolist()) for s, t in zip(sources, targets, strict=True)], 3
    )
    schedule = (
        [(align.Uniform(), 3)]
        if peer is IBMModel1
        else [(align.Uniform(), 6), (align.Distortion(), 3)]
    )
    table = align.estimate(sources, targets, schedule)
    for source, target, found in zip(table.sources, table.targets, table.chances, strict=True):
        assert found == pytest.approx(
            expected.translation_table[target][None if source < 0 else source], abs=1e-8
        )


def test_the_hmm_posterior_is_the_sum_over_all_alignments():
    chance, hmm = np.random.default_rng(0), align.Jumps()
    hmm.jumps, emission = chance.random(len(hmm.jumps)), chance.random((1, 3, 4))
    expected = np.zeros((3, 4))
    for start, path in product(range(3), product(range(4), repeat=3)):
        weight, place = 1.0, start
        for j, source in enumerate(path):
            moves = hmm.jumps[np.arange(3) - place + hmm.REACH]
            weight *= emission[0, j, source] * (
                0.8 * moves[source - 1] / moves.sum() if source else 0.2
            )
            place = source - 1 if source else place
        expected[range(3), path] += weight
    assert np.allclose(hmm.posterior(emission)[0], expected / expected.sum(1, keepdims=True))


@pytest.mark.parametrize("model", align.MODELS)
def test_alignment_finds_the_translations(tokens, vocabulary, model, tmp_path):
    lexicon = align.align(Split.open(tokens, vocabulary, pool=False)[0], vocabulary, model)
    assert (VERBS | NOUNS).items() <= best(lexicon, "zh").items()
    assert {(zh, en) for en, zh in NOUNS.items()} <= best(lexicon, "en").items()
    lexicon.save(tmp_path / "lexicon.tsv")
    assert Lexicon.load(tmp_path / "lexicon.tsv") == lexicon


def test_induction_deciphers_a_language_from_other_sentences(tmp_path):
    chance = random.Random(0)
    english = [f"word{a}{b}" for a in "abcdefghij" for b in "abcdefghijklmno"]
    cipher = {word: word if n % 4 == 0 else f"mot{word[4:]}" for n, word in enumerate(english)}
    followers = {word: chance.sample(english, 3) for word in english}

    def walk():
        words = [chance.choice(english)]
        while len(words) < 6:
            words.append(chance.choice(followers[words[-1]]))
        return words

    train = [{"id": f"e{n}", "en_text": " ".join(walk())} for n in range(3000)]
    train += [{"id": f"z{n}", "zh_text": " ".join(map(cipher.get, walk()))} for n in range(3000)]
    tokens = tokenized(tmp_path, train, vocabulary=200)
    vocabulary = pool_vocabulary(tokens)
    found = best(induce.induce(Split.open(tokens, vocabulary, pool=True)[0], vocabulary), "zh")
    assert (
        np.mean([found.get(word) == cipher[word] for word in found if cipher[word] != word]) > 0.9
    )
    assert len(found) > 100


def test_an_encoder_translates_by_meaning_but_no_number_and_a_dictionary_comes_first(tmp_path):
    # The texts are too short to be paired.
    train = [{"id": f"e{n}", "en_text": w} for n, w in enumerate(["cat", "dog", "440"] * 3)]
    train += [{"id": f"z{n}", "zh_text": w} for n, w in enumerate(["猫", "狗", "4400"] * 3)]
    vocabulary = pool_vocabulary(tokens := tokenized(tmp_path, train))
    pool, meanings = Split.open(tokens, vocabulary, True)[0], np.zeros((len(vocabulary), 3), "f")
    meanings[vocabulary.encode(["cat", "dog", "440", "猫", "狗", "4400"]), [0, 1, 2] * 2] = 0.9
    assert best(induce.by_meaning(pool, vocabulary, meanings), "en") == {"猫": "cat", "狗": "dog"}
    given = induce.by_meaning(pool, vocabulary, meanings, [("dog", "猫")])
    assert best(given, "en")["猫"] == "dog"


def test_a_word_that_a_language_only_quotes_is_no_translation(tmp_path, monkeypatch):
    train = [{"id": f"e{n}", "en_text": w} for n, w in enumerate(["of"] * 30)]
    train += [{"id": f"z{n}", "zh_text": w} for n, w in enumerate(["的"] * 27 + ["of"] * 3)]
    train[-3:] = [record | {"zh_text": "of 的"} for record in train[-3:]]
    vocabulary = pool_vocabulary(tokens := tokenized(tmp_path, train))
    pool, meanings = Split.open(tokens, vocabulary, True)[0], np.zeros((len(vocabulary), 2), "f")
    meanings[vocabulary.encode(["of", "的"])] = [[1, 0], [0.6, 0.8]]
    assert best(induce.by_meaning(pool, vocabulary, meanings), "zh")["of"] == "的"
    assert best(induce.by_meaning(pool, vocabulary, meanings, [("of", "of")]), "zh")["of"] == "of"
    monkeypatch.setattr(induce, "refine", lambda rough, *_, **__: rough)
    vocabulary.languages[1] = "de"  # of one script, so "of" may be its word too
    assert best(induce.by_meaning(pool, vocabulary, meanings), "de")["of"] == "of"


def test_unrelated_pools_do_not_spoil_a_sound_lexicon(tmp_path):
    chance, words = random.Random(0), list(map("".join, product("abcdefghij", repeat=3)))
    train = [
        {"id": f"{name}{n}", f"{name}_text": " ".join(name + w for w in chance.sample(words, 30))}
        for name in ("en", "zh")
        for n in range(200)
    ]
    vocabulary = pool_vocabulary(tokens := tokenized(tmp_path, train, vocabulary=1000))
    pool = Split.open(tokens, vocabulary, pool=True)[0]
    sound = Lexicon([("en", f"zh{word}", f"en{word}", 1.0) for word in words])
    assert refine(sound, pool, vocabulary, sound=True) == sound != refine(sound, pool, vocabulary)


def test_a_smaller_corpus_does_not_undo_a_models_lexicon(vocabulary, tmp_path):
    old = Lexicon([("zh", "disk", "硬盘", 0.75), ("zh", "user", "用户", 0.5)])
    pointer = new_network(vocabulary).pointer
    pointer.learn(old, vocabulary)
    more = [record | {"en_text": "user " * 30} for record in records(30)]
    smaller = pool_vocabulary(tokenized(tmp_path, more))
    new = Lexicon([("zh", word, "任务", 0.25) for word in ("disk", "user", "task")])
    better_known = smaller.as_common_as(smaller.joined(vocabulary))
    assert pointer.lexicon(vocabulary).renewed(new, better_known).entries == [
        old.entries[0],
        *new.entries[1:],
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("muse.txt", "硬盘 Disk\n硬盘 hard disk\n\n用户 user\n"),
        ("plain.tsv", "My own list of words\r\ndisk\t硬盘\r\nuser\t用户\r\n"),
        ("sheet.csv", 'Note;ZH;EN\n"a; b";硬盘;disk\n;用户;user\n;;lone\n'),
        ("rows.jsonl", '{"en": "disk", "zh": "硬盘"}\n{"zh": "用户", "en": "user"}\n'),
    ],
)
def test_a_dictionary_is_read_as_people_save_it(tmp_path, name, content):
    (tmp_path / name).write_text(content, encoding="utf-8")
    assert list(word_pairs(tmp_path, Decoder())) == [("disk", "硬盘"), ("user", "用户")]


def test_a_dictionary_in_one_script_needs_a_header(tmp_path):
    (tmp_path / "words.txt").write_text("disk Platte\n")
    with pytest.raises(UserError, match="header, as in: en,de"):
        list(word_pairs(tmp_path, Decoder(("en", "de"))))
