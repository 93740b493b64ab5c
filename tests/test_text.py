import numpy as np
import pytest
from conftest import command, records, tokenized
from hypothesis import given, settings
from hypothesis import strategies as st

from xsum.languages import detect, wrong_language
from xsum.text import detokenize, punctuated, sentences, tokenize
from xsum.tokens.store import Split, full_vocabulary
from xsum.tokens.vocab import FLAGS
from xsum.training.batches import Batch, spell_out

EN_ZH = ("en", "zh")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("It ends. Next", "It ends . Next"),
        ("Don't ask the U.S. (ever)!", "Do n't ask the U.S. ( ever ) !"),
        ("A $1,200.50 tie-up", "A $ 1,200.50 tie - up"),
        ("sales fell ##.# -lrb- UNK -rrb-", "sales fell ##.# ( <unk> )"),
        ("查询CVM实例，并返回。", "查询 CVM 实例 , 并 返回 。"),
    ],
)
def test_words(text, words):
    assert tokenize(text, "rjieba") == words.split()


@pytest.mark.parametrize(
    "form",
    ["查询 云 服务器 CVM 的 12 个 实例 ， 并 返回 。", "查询云服务器ＣＶＭ的１２个实例，并返回。"],
)
def test_segmented_and_full_width_chinese_reads_as_plain(form):
    assert tokenize(form, "rjieba") == tokenize("查询云服务器CVM的12个实例，并返回。", "rjieba")


def test_jieba_is_quiet_leaves_no_cache_and_agrees_with_its_port(tmp_path):
    text = "本接口用于查询云服务器实例的详细信息"
    program = f"from xsum.text import tokenize; print(*tokenize({text!r}, 'jieba'))"
    result = command("python", "-c", program, TMPDIR=str(tmp_path), PYTHONUTF8="1")
    assert (result.stdout.split(), result.stderr) == (tokenize(text, "rjieba"), "")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "text",
    [
        "Don't close Japan's “tie-up” (yet), I/O costs $5. Up 3%!",
        "He said ‘no way’ to AT&T at me@x.org and the banks' staff",
        "使用C++ SDK上传",
        "查询云服务器（CVM）实例，返回Redis Cluster列表。",
    ],
)
def test_words_come_back_as_readable_text(text):
    assert detokenize(tokenize(text, "rjieba"), detect(text, EN_ZH)) == text


def test_sentences_start_with_a_capital():
    words = ["ends", ".", "iPhone", "云", "sells", ".", "next"]
    assert detokenize(words, "en") == "Ends. iPhone 云 sells. Next"


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("A alarm on a EIP after a update", "An alarm on an EIP after an update"),
        ("An cloud disk , an screen and an VPC", "A cloud disk, a screen and a VPC"),
        ("Stops an relaying task", "Stops a relaying task"),
        ("Not a user , a unit , a euro or a one-off", None),
        ("For an hour , an SSL key , an sql query or an x", None),
        ("Stops . A alarm fires", "Stops. An alarm fires"),
        ("To a u.s. envoy , a ukraine deal , a unesco site , a url or a ewe", None),
        ("On an nginx server , an ldap user , an nvme disk or an rsync job", None),
        ("An Giang has a hepatitis a outbreak , says Ping an Bank", None),
        ("Plan a or type A instance by Wang An today", None),
    ],
)
def test_english_articles_fit_the_next_word(written, expected):
    assert detokenize(written.split(), "en") == (expected or written.replace(" ,", ","))
    assert detokenize(["Er", "denkt", "an", "dich"], "de") == "Er denkt an dich"


def test_line_breaks_in_a_summary_become_full_stops():
    assert punctuated("Man held\nWhy?\n港口关闭\nUp 3%") == "Man held.\nWhy?\n港口关闭。\nUp 3%."
    assert punctuated("A headline") == "A headline"


def test_sentences():
    assert sentences("Mr. Li left the U.S. today. Why?\n他说：“好。”走了。") == [
        "Mr. Li left the U.S. today.",
        "Why?",
        "他说：“好。”",
        "走了。",
    ]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text(st.characters() | st.sampled_from("云服务 -/\"'.，")), st.integers(1, 9))
def test_any_text_gives_words_without_spaces(text, limit):
    words = tokenize(text, "rjieba")
    assert all(word.split() == [word] for word in words)
    assert tokenize(text, "rjieba", limit) == words[:limit]
    assert len(detokenize(words, "en").splitlines()) <= 1


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("调用 DescribeInstances API", "zh"),
        ("The word 云 means cloud in the names of all these products", "en"),
        ("42", None),
    ],
)
def test_the_script_tells_the_language(text, language):
    assert detect(text, EN_ZH) == language
    assert detect(text, ("en", "de")) is None


def test_wrong_language():
    assert wrong_language("Query 实例", "en", EN_ZH) and wrong_language("CVM", "zh", EN_ZH)
    assert not wrong_language("查询CVM", "zh", EN_ZH) and not wrong_language("Café", "en", EN_ZH)


def test_a_rare_word_is_spelled_in_subwords_unless_it_can_be_copied(tmp_path):
    rare = {"en_text": "Regroup the disk Zork.", "zh_text": "本接口用于Zork硬盘。"}
    rare |= {"id": "rare", "en_summary": "Regroup Zork", "zh_summary": "罕见Zork"}
    tokens = tokenized(tmp_path, [rare, *records(50)], subwords=True)
    vocabulary, names = full_vocabulary(tokens), [name for name in rare if name != "id"]
    train = Split.open(tokens, vocabulary, pool=False)[0]
    batch = Batch({name: train.read(name, np.array([0])) for name in names})
    found = spell_out(vocabulary)(batch, None).fields
    for language, source, words in (("en", "zh", "regroup Zork"), ("zh", "en", "罕 见 Zork")):
        *pieces, name = found[f"{language}_summary"][0].tolist()
        assert len(pieces) > 1 and set(pieces) <= set(vocabulary.span(language))
        assert name in batch.fields[f"{source}_text"][0]
        assert vocabulary.decode([*pieces, name], ["Zork"]) == words.split()


def test_two_unknown_words_of_one_hash_stay_apart(tokens):
    vocabulary = full_vocabulary(tokens)
    words = ["plumless", "buckeroo"]  # of one CRC-32
    vocabulary.remember_unknown_words()
    assert vocabulary.words(vocabulary.encode(words * 2)) == words * 2


def test_an_identifier_is_no_new_name(vocabulary):
    words = ["Zork", "DescribeInstances", "Agent.Id", "zork"]
    assert vocabulary.new_names(words).tolist() == vocabulary.encode(["Zork"]).tolist()
    slots = (vocabulary.encode(words) - len(vocabulary)) // FLAGS
    assert (slots % 2).tolist() == [0, 1, 1, 0]
