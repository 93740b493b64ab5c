"""The parameters, typed. Any mistake in them is found here, before any work."""

import difflib
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

import yaml
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StrictBool,
    ValidationError,
    field_validator,
    model_validator,
)

from xsum.errors import UserError
from xsum.records import fields


def _no_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("it should be a number, not true or false")
    return value


Count = Annotated[int, BeforeValidator(_no_boolean), Field(ge=0)]
Size = Annotated[Count, Field(ge=1)]
Weight = Annotated[float, BeforeValidator(_no_boolean), Field(ge=0, allow_inf_nan=False)]
Share = Annotated[Weight, Field(lt=1)]
Language = Annotated[str, Field(pattern=r"^[a-z]{2,3}$")]
Extractive = Literal["lead", "textrank", "ilp"]
# The paper's baselines (section 6.4), by the setting that they are compared with.
Unified = Literal["unified", "unified-clwe"]
Pipeline = Literal["pipe-ts", "pipe-st"]
Direct = Literal["pseudo", "xlm", "teacher-student", "cls-ms", "cls-mt"]
Supervision = Literal["supervised", "reinforced", "multitask"]
System = Literal[Supervision, "unsupervised", Unified, Pipeline, Direct, Extractive]
Shortening = Literal["cut", "textrank", "ilp"]
RewardName = Literal["rouge", "rougesal", "entail"]
Protocol = Literal["default", "ncls", "duc"]
Segmenter = Literal["jieba", "rjieba"]
EXTRACTIVE: tuple[Extractive, ...] = get_args(Extractive)
UNIFIED, PIPELINES, DIRECT, SUPERVISED = map(get_args, (Unified, Pipeline, Direct, Supervision))
# These spend the warm-up's steps in their own way.
FROM_SCRATCH = ("unified-clwe", "pseudo", "xlm", "cls-ms", "cls-mt")


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class Data(Section):
    corpus: Literal["apidocs", "gigaword-lcsts", "cnndm", "own"] = "own"
    path: Path
    languages: tuple[Language, Language] = ("en", "zh")
    columns: dict[str, Size | str | list[str]] | None = None
    files: dict[str, str | list[str]] | None = None
    encoding: str | None = None
    holdout: Annotated[Share, Field(gt=0, le=0.4)] = 0.05

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len(set(self.languages)) < 2:
            raise ValueError("data.languages needs two different languages")
        if self.corpus != "own" and set(self.languages) != {"en", "zh"}:
            raise ValueError(f"{self.corpus} is in en and zh; other data.languages need corpus own")
        known = ["id", *fields(self.languages)]
        named = {f"columns.{key}": key for key in self.columns or {}}
        named |= {f"files.{key}": key.partition(".")[2] for key in self.files or {}}
        for key, field in named.items():
            if field not in known:
                raise ValueError(f"data.{key} names no field; the fields are {', '.join(known)}")
        return self


class Translation(Section):
    fields: Literal["none", "texts", "summaries", "both"]
    model: str
    steps: Size
    beam: Size
    batch_size: Size


class Tokens(Section):
    segmenter: Segmenter
    vocabulary: Size | dict[Language, Size]
    min_count: Size
    max_text: Annotated[Size, Field(le=4000)]
    max_summary: Annotated[Size, Field(le=1000)]
    shorten: Shortening = "cut"
    subwords: StrictBool = False

    def words(self, language: str) -> int:
        if isinstance(self.vocabulary, int):
            return self.vocabulary
        return self.vocabulary[language]


class Architecture(Section):
    scalenorm: StrictBool
    mappers: StrictBool
    share: StrictBool
    restrict: StrictBool
    pointer: StrictBool
    coverage: StrictBool = False
    encoder: Annotated[str, Field(min_length=1)] = "none"
    fine_tune: StrictBool = False
    layers: Size
    width: Size
    feed_forward: Size
    heads: Size
    discriminator: Size

    @property
    def pretrained(self) -> bool:
        return self.encoder != "none"

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.width % self.heads or self.width % 2:
            raise ValueError("model.width must be even, and a multiple of model.heads")
        if self.coverage and not self.pointer:
            raise ValueError("model.coverage is part of the pointer, so it needs model.pointer")
        if self.fine_tune and not self.pretrained:
            raise ValueError("model.fine_tune needs a model.encoder")
        return self


class Model(Architecture):
    init: Path | None = None


class Training(Section):
    batch_size: Size
    accumulate: Size
    optimizer: Literal["adam", "muon"]
    learning_rate: Annotated[Weight, Field(gt=0)]
    ramp: Count
    decay: Literal["linear", "inverse-sqrt"]
    dropout: Share
    label_smoothing: Share
    hide_names: Share
    lambda_coverage: Weight = 1.0
    fine_tune_rate: Weight = 0.01
    validations: Size


class Warmup(Section):
    enabled: StrictBool
    steps: Size


class Supervised(Section):
    lambda_summ: Weight
    lambda_rec: Weight
    lambda_lexicon: Weight = 0.0
    alignment: Literal["none", "ibm1", "ibm2", "hmm"]
    steps: Size


class Unsupervised(Section):
    lambda_gen: Weight
    lambda_cyc: Weight
    lambda_back: Weight
    lambda_lexicon: Weight
    dis_iters: Count
    dis_rate: Weight
    lexicon: StrictBool
    steps: Size


class Reinforced(Section):
    rewards: Annotated[list[RewardName], Field(min_length=1)]
    samples: Size
    gamma: Annotated[Weight, Field(le=1)]
    rate: Annotated[Weight, Field(gt=0)]
    steps: Size


class Multitask(Section):
    sharing: Literal["hard", "soft"]
    share: Annotated[Weight, Field(gt=0)]
    lambda_tasks: Weight
    lambda_close: Weight


class Auxiliary(Section):
    questions: Path
    entailment: Path
    dictionary: Path


class Extraction(Section):
    sentences: Size | None
    words: Size | None


class Decoding(Section):
    beam: Annotated[Size, Field(le=64)] = 4
    length_penalty: Weight = 1.0
    no_repeat: Count = 3
    repeat_penalty: Weight = 0.0
    name_bonus: Weight = 4.0
    copy_bonus: Weight = 0.0
    batch_size: Size = 32


class Evaluation(Section):
    protocol: Protocol


class Params(Section):
    seed: Annotated[Count, Field(lt=2**32)]
    systems: Annotated[list[System], Field(min_length=1)]
    data: Data
    translation: Translation
    tokens: Tokens
    model: Model
    training: Training
    warmup: Warmup
    supervised: Supervised
    unsupervised: Unsupervised
    reinforced: Reinforced
    multitask: Multitask
    auxiliary: Auxiliary
    extraction: Extraction
    decoding: Decoding
    evaluation: Evaluation

    @model_validator(mode="after")
    def _vocabulary_for_each(self) -> Self:
        sizes, languages = self.tokens.vocabulary, self.data.languages
        if isinstance(sizes, dict) and set(sizes) != set(languages):
            raise ValueError(
                f"tokens.vocabulary needs one number, or one for each of {' and '.join(languages)}"
            )
        return self

    @field_validator("systems")
    @classmethod
    def _distinct(cls, systems: list[str]) -> list[str]:
        if len(set(systems)) < len(systems):
            raise ValueError("a system is listed twice")
        return systems


_OPUS = "Helsinki-NLP/opus-mt-{source}-{target}"
_TRANSLATION = {
    "gigaword-lcsts": {"fields": "both", "model": _OPUS},
    "cnndm": {"fields": "summaries", "model": _OPUS},
}


def load(path: Path) -> Params:
    try:
        written = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        raise UserError(f"{path} is not valid YAML: {error}") from None
    presets = written.pop("presets", None) or {}
    preset = written.pop("preset", None)
    if preset not in list(presets):
        raise UserError(f"{path}: preset is {preset!r}; choose one of {', '.join(presets)}.")
    data = written.get("data")
    corpus = str(data.get("corpus")) if isinstance(data, dict) else ""
    implied = {"translation": _TRANSLATION.get(corpus, {"fields": "none", "model": "own"})}
    try:
        return Params.model_validate(_fill(_fill(written, presets[preset]), implied))
    except ValidationError as error:
        raise UserError(f"{path}: {explain(error, Params)}") from None


def _fill(written: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    """Put the defaults in the place of nulls."""
    filled = dict(written)
    for name, section in defaults.items():
        own = written.get(name) or {}
        if isinstance(own, dict) and isinstance(section, dict):
            filled[name] = own | {key: v for key, v in section.items() if own.get(key) is None}
    return filled


def explain(error: ValidationError, schema: type[BaseModel]) -> str:
    """Each faulty key by its dotted name, with what is wrong."""
    problems: dict[str, str] = {}
    for problem in error.errors():
        *sections, last = place = [str(part) for part in problem["loc"][:2]] or [""]
        key, message = ".".join(place), problem["msg"].removeprefix("Value error, ")
        if problem["type"] == "extra_forbidden":
            section: Any = schema.model_fields[sections[0]].annotation if sections else schema
            close = difflib.get_close_matches(last, section.model_fields, n=1)
            problems[key] = f"{key} is not a parameter; " + (
                f"did you mean {close[0]}?" if close else "remove it."
            )
        elif problem["type"] == "missing":
            problems[key] = f"{key} is missing; add it."
        elif isinstance(problem["input"], dict):
            problems.setdefault(key, f"{key}: {message}.".removeprefix(": "))
        else:
            problems.setdefault(key, f"{key} is {problem['input']!r}: {message}.")
    return " ".join(problems.values())
