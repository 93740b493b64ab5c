import pytest
import yaml
from conftest import ROOT, new_network

from stages.configure import shares
from xsum import Summarizer, config
from xsum.errors import UserError


def load(folder, **changes):
    written = yaml.safe_load((ROOT / "params.yaml").read_bytes())
    for key, value in changes.items():
        section, _, name = key.rpartition(".")
        (written[section] if section else written)[name] = value
    (folder / "params.yaml").write_text(yaml.safe_dump(written))
    return config.load(folder / "params.yaml")


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("model.scalenorm", "flase"),
        ("model.scalenrom", False),
        ("warmupp", {}),
        ("unsupervised.lambda_cyc", -1),
        ("supervised.lambda_rec", float("nan")),
        ("supervised.steps", 0),
        ("supervised.steps", 1.5),
        ("warmup.steps", True),
        ("model.heads", 3),
        ("preset", "huge"),
        ("systems", ["supervized"]),
        ("systems", "supervised"),
        ("data.languages", ["en", "en"]),
        ("data.columns", {"en_txt": "article"}),
        ("tokens.vocabulary", "many"),
        ("tokens.vocabulary", {"en": 9, "cn": 9}),
        ("training", 3),
    ],
)
def test_a_mistake_is_named_by_its_key(tmp_path, key, value):
    with pytest.raises(UserError, match=key):
        load(tmp_path, **{key: value})


def test_a_value_beats_the_preset_and_a_null_does_not(tmp_path):
    params = load(
        tmp_path, **{"preset": "paper", "training.learning_rate": "3e-5", "training.dropout": 0}
    )
    assert (params.training.learning_rate, params.training.dropout, params.training.ramp) == (
        3e-5,
        0,
        2000,
    )


EVERY_TRAINING = "warmup train-supervised train-unsupervised train-unified"


@pytest.mark.parametrize(
    ("key", "value", "stages"),
    [
        ("unsupervised.lambda_cyc", 0, "train-unsupervised"),
        ("unsupervised.lexicon", False, "lexicon-unsupervised train-unsupervised"),
        ("supervised.lambda_summ", 0, "train-supervised"),
        ("supervised.lambda_lexicon", 0, "train-supervised"),
        ("model.pointer", False, EVERY_TRAINING),
        ("model.scalenorm", False, EVERY_TRAINING),
        ("model.mappers", False, EVERY_TRAINING),
        ("model.share", False, EVERY_TRAINING),
        ("warmup.enabled", False, "warmup"),
        ("decoding.beam", 2, "summarize-unified summarize-supervised summarize-unsupervised"),
    ],
)
def test_a_parameter_reaches_only_its_own_stages(tmp_path, key, value, stages):
    before, after = shares(load(tmp_path)), shares(load(tmp_path, **{key: value}))
    assert {name for name in before if before[name] != after[name]} == set(stages.split())


def test_the_model_and_the_commands_decode_as_the_pipeline_does(tmp_path, vocabulary):
    assert load(tmp_path).decoding == Summarizer(new_network(vocabulary)).decoding
