import contextlib
import importlib
import os
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
import yaml

from stages import Stage
from xsum import config
from xsum.cli import init
from xsum.files import write_jsonl
from xsum.lexicon.table import Lexicon
from xsum.model import folder
from xsum.model.network import Network
from xsum.tokens.build import build
from xsum.tokens.store import full_vocabulary
from xsum.training import systems
from xsum.training.loop import train

ROOT = Path(__file__).parent.parent
VERBS = {"create": "创建", "delete": "删除", "query": "查询", "modify": "修改", "start": "启动"}
NOUNS = {"disk": "硬盘", "user": "用户", "network": "网络", "task": "任务", "database": "数据库"}
PLACES = {"region": "地域", "project": "项目", "account": "账号"}
NAMES = ["CVM", "COS", "Redis", "Kafka", "VPC", "CDN"]
TOKENS = config.Tokens(segmenter="rjieba", vocabulary=100, min_count=3, max_text=40, max_summary=12)
SHAPE = config.Architecture(
    scalenorm=True,
    mappers=True,
    share=True,
    restrict=True,
    pointer=True,
    layers=1,
    width=32,
    feed_forward=64,
    heads=2,
    discriminator=16,
)
TRAINING = config.Training(
    batch_size=8,
    accumulate=1,
    optimizer="muon",
    learning_rate=0.01,
    ramp=5,
    decay="linear",
    dropout=0.1,
    label_smoothing=0.1,
    hide_names=0.3,
    validations=2,
)
SUPERVISED = config.Supervised(lambda_summ=0.5, lambda_rec=5, alignment="none", steps=6)
UNSUPERVISED = config.Unsupervised(
    lambda_gen=1,
    lambda_cyc=5,
    lambda_back=2,
    lambda_lexicon=1,
    dis_iters=2,
    dis_rate=1,
    lexicon=True,
    steps=6,
)


TINY = {
    "preset": "small",
    "systems": ["unified", "supervised", "unsupervised"],
    "data": {"corpus": "own", "path": "data/own", "languages": ["en", "zh"]},
    "model": {"layers": 1, "width": 32, "feed_forward": 64, "heads": 2, "discriminator": 16},
    "training": {"batch_size": 16, "learning_rate": 0.01, "ramp": 5, "validations": 2},
    "warmup": {"steps": 40},
    "supervised": {"steps": 80},
    "unsupervised": {"steps": 4},
}


def edit(project, **sections):
    params = yaml.safe_load((project / "params.yaml").read_bytes())
    for name, values in sections.items():
        params[name] = params[name] | values if isinstance(values, dict) else values
    (project / "params.yaml").write_text(yaml.safe_dump(params))


def records(count, seed=0):
    """A made-up parallel corpus that a tiny model learns in seconds."""
    chance = random.Random(seed)
    for number in range(count):
        verb, noun, place, name = (chance.choice(list(w)) for w in (VERBS, NOUNS, PLACES, NAMES))
        serial = f"{seed}{number:04}"
        yield {
            "id": f"r{serial}",
            "en_text": f"This call will {verb} the {name} {noun} of {place} {serial}.",
            "en_summary": f"{verb.capitalize()} {name} {noun}",
            "zh_text": f"本接口用于{VERBS[verb]}{PLACES[place]}{serial}的{name}{NOUNS[noun]}。",
            "zh_summary": f"{VERBS[verb]}{name}{NOUNS[noun]}",
        }


def write_corpus(path, train=None, valid=None):
    write_jsonl(path / "train.jsonl", train or records(300))
    write_jsonl(path / "valid.jsonl", valid or records(12, seed=1))
    write_jsonl(path / "test.jsonl", records(12, seed=2))
    return path


def tokenized(path, train=None, valid=None, **changes):
    (path / "tokens").mkdir(parents=True)
    build(
        write_corpus(path / "corpus", train, valid),
        path / "tokens",
        ("en", "zh"),
        TOKENS.model_copy(update=changes),
    )
    return path / "tokens"


def tiny_encoder(path):
    """A BERT with random weights, whose subwords are single characters."""
    from transformers import BertConfig, BertModel, BertTokenizer

    letters = sorted(set(str(list(records(50))).lower()) | set("xz罕见"))
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{c}" for c in letters)]
    BertTokenizer(vocab={piece: n for n, piece in enumerate(pieces)}).save_pretrained(path)
    sizes = {"hidden_size": 24, "intermediate_size": 24, "num_attention_heads": 2}
    torch.manual_seed(0)
    BertModel(BertConfig(vocab_size=len(pieces), num_hidden_layers=1, **sizes)).save_pretrained(
        path
    )
    return path


def new_network(vocabulary, shaken=False, **changes):
    torch.manual_seed(0)
    network = Network(SHAPE.model_copy(update=changes), vocabulary)
    if network.pointer:
        network.pointer.learn(Lexicon(), vocabulary)
    for weight in network.mappers.parameters() if shaken else ():
        weight.data += 0.1 * torch.randn_like(weight)
    return network


def same_weights(first, second):
    return first.keys() == second.keys() and all(torch.equal(first[k], second[k]) for k in first)


def command(*arguments, cwd=ROOT, stdin=b"", **variables):
    """Run a program of this environment, and give its status, output and messages."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "OMP_NUM_THREADS": "1"} | variables
    result = subprocess.run(
        list(map(str, arguments)),
        cwd=cwd,
        input=stdin,
        capture_output=True,
        env=environment,
        timeout=500,
    )
    return subprocess.CompletedProcess(
        arguments, result.returncode, result.stdout.decode(), result.stderr.decode()
    )


def run_stages(project):
    """The stages of dvc.yaml in this process, as most of a tiny `dvc repro` is start-up time."""
    with contextlib.chdir(project):
        listed = config.load(Path("params.yaml")).systems
        for name, stage in yaml.safe_load(Path("dvc.yaml").read_bytes())["stages"].items():
            for system in listed if "foreach" in stage else [""]:
                importlib.import_module(f"stages.{name}").main(Stage(name, system))


@pytest.fixture(autouse=True)
def full_precision_on_the_cpu(monkeypatch):
    monkeypatch.setenv("XSUM_PRECISION", "fp32")
    monkeypatch.setenv("XSUM_DEVICE", "cpu")


@pytest.fixture
def project(tmp_path):
    init.run(path := tmp_path / "demo")
    edit(path, **TINY)
    return path


@pytest.fixture(scope="session")
def tokens(tmp_path_factory):
    return tokenized(tmp_path_factory.mktemp("tiny"))


@pytest.fixture(scope="session")
def vocabulary(tokens):
    return full_vocabulary(tokens)


@pytest.fixture(scope="session")
def model(tokens, vocabulary, tmp_path_factory):
    """The folder of a supervised model that has learnt the tiny corpus."""
    path, network = tmp_path_factory.mktemp("model"), new_network(vocabulary)
    data = systems.Material(tokens, vocabulary, 16, pool=False)
    recipe = systems.supervised(data, SUPERVISED.model_copy(update={"steps": 200}))
    train(network, recipe, TRAINING, 1, path / "checkpoint")
    folder.save(network, path / "supervised")
    return path / "supervised"


@pytest.fixture
def sequences(vocabulary):
    """Random words of a language, in sequences of the given lengths."""
    chance = np.random.default_rng(0)

    def make(language, *lengths):
        words = [
            n for n in vocabulary.span(language) if not vocabulary.spellings[n].startswith("<")
        ]
        return [chance.choice(words, length) for length in lengths]

    return make
