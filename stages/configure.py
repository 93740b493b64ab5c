"""Check params.yaml, and write each stage's share of it, so that only those concerned rerun."""

from pathlib import Path
from typing import Any

from stages import AUXILIARY, MODELS, OUTPUTS, SETTINGS, Stage, run
from xsum import config
from xsum.errors import UserError
from xsum.files import digest, folder_aside, remove, write_json


def shares(params: config.Params) -> dict[str, dict[str, Any]]:
    """A stage that no listed system needs gets an empty share."""
    values = params.model_dump(mode="json")
    if not params.unsupervised.lexicon:
        values["unsupervised"]["lambda_lexicon"] = 0.0  # it has nothing to weigh

    def pick(*names: str, **more: Any) -> dict[str, Any]:
        return {name: values[name] for name in names} | more

    languages, training = {"languages": values["data"]["languages"]}, ("seed", "model", "training")
    methods = [system for system in params.systems if system in config.EXTRACTIVE]
    trains = len(methods) < len(params.systems)
    piped = [system for system in params.systems if system in config.PIPELINES]
    translating = trains and params.translation.fields != "none"
    needed = {
        "translator": (translating or methods or piped) and params.translation.model == "own",
        "translate": translating,
        "tokenize": trains,
        "encode": trains and params.model.pretrained,
        "warmup": trains,
        "extract": methods,
    }
    stages = {
        "download": {"data": {key: values["data"][key] for key in ("corpus", "path")}},
        "prepare": pick("data"),
        "verify": pick("systems", "translation", **languages),
        "translator": pick(
            *training,
            # The paper's ablations must leave the translated training data as it is.
            model=values["model"]
            | dict.fromkeys(("scalenorm", "mappers", "share"), True)
            | {"encoder": "none", "fine_tune": False},
            tokens=values["tokens"] | {"shorten": "cut", "subwords": False},
            steps=params.translation.steps,
            **languages,
        ),
        "translate": pick("translation", **languages),
        "tokenize": pick("tokens", **languages),
        "encode": _encoder_source(params.model),
        "warmup": pick(*training, "warmup", init=_init_digest(params.model.init)),
        "extract": pick(
            "extraction",
            "translation",
            methods=methods,
            segmenter=params.tokens.segmenter,
            **languages,
        ),
        "evaluate": pick("systems", "evaluation", **languages),
        "figure": pick("systems"),
        "report": pick(
            "systems",
            "evaluation",
            "seed",
            corpus=params.data.corpus,
            init=bool(params.model.init),
            encoder=params.model.encoder,
            translator=params.translation.model,
            **languages,
        ),
    }
    stages |= {name: {} for name, is_needed in needed.items() if not is_needed}
    alignment = params.supervised.alignment if params.model.pointer else "none"
    lexicons = dict.fromkeys(config.SUPERVISED + config.DIRECT, alignment) | {
        "unsupervised": "induced" if params.unsupervised.lexicon else "none",
        "unified-clwe": "vectors",
        # The teacher's attention reaches the student through the lexicon.
        "teacher-student": "hmm" if alignment == "none" else alignment,
    }
    if params.supervised.lambda_lexicon:
        lexicons |= dict.fromkeys(config.SUPERVISED, params.supervised.alignment)
    direct = [system for system in params.systems if system in config.DIRECT]
    stages["report"]["aligned"] = [system for system in direct if lexicons[system] != "none"]
    lessons = pick("auxiliary", "tokens", encoding=params.data.encoding, **languages)
    learned = sorted(set(params.reinforced.rewards) - {"rouge"})
    auxiliary = {
        "unsupervised": pick("auxiliary", encoding=params.data.encoding, **languages),
        "multitask": lessons,
        "reinforced": lessons | {"rewards": learned} if learned else {},
    }
    for system in params.systems:
        stages[f"auxiliary-{system}"] = auxiliary.get(system, {})
        stages[f"lexicon-{system}"] = {"method": lexicons.get(system, "none")}
        if system in values:
            own = pick(system, *["supervised"] * (system in config.SUPERVISED))
        else:  # a baseline, with the steps of the system that it is compared with
            rival = params.unsupervised if system in config.UNIFIED else params.supervised
            own = pick(*["warmup"] * (system in config.FROM_SCRATCH), steps=rival.steps)
        stages[f"train-{system}"] = {} if system in methods else pick(*training, **own)
        stages[f"summarize-{system}"] = pick("decoding", *["translation"] * (system in piped))
    if (outside := Path(params.translation.model)).is_dir() and outside.name != "own":
        for name in ("translate", "extract", *(f"summarize-{system}" for system in piped)):
            stages[name] |= stages[name] and {"translator": digest([outside])}
    return stages


def _encoder_source(model: config.Model) -> dict[str, str]:
    """The model to go on from has its own copy, which a newer one of that name must not replace."""
    own = model.init and model.init / "encoder"
    source = own if own and own.is_dir() else Path(model.encoder)
    if model.pretrained and source.is_dir():
        return {"source": str(source), "digest": digest([source])}
    return {"source": model.encoder}


def _init_digest(folder: Path | None) -> str | None:
    if folder is None:
        return None
    if not (folder / "config.json").exists():
        raise UserError(
            f"params.yaml: model.init is {folder}, which is not a model folder. "
            "Name one, or set it to null."
        )
    if MODELS.resolve() in folder.resolve().parents:
        raise UserError(
            f"params.yaml: model.init is {folder}, which the pipeline itself replaces. "
            f"Name a copy of it: cp -r {folder} data/start"
        )
    return digest([folder])


def main(stage: Stage) -> None:
    params = config.load(Path("params.yaml"))
    if not params.data.path.is_dir():
        raise UserError(
            f"params.yaml: data.path is {params.data.path}, which is not a folder. "
            "Under `dvc exp run --temp` or `--queue`, give it as an absolute path."
        )
    for key, path in params.auxiliary:
        if not path.exists():
            raise UserError(f"params.yaml: auxiliary.{key} is {path}, which does not exist.")
    with folder_aside(SETTINGS) as draft:
        for name, share in shares(params).items():
            write_json(draft / f"{name}.json", share)
    # Later stages depend on these whole folders; an unlisted system must not linger in them.
    for folder in (*OUTPUTS.glob("*"), *AUXILIARY.glob("*")):
        if folder.name not in params.systems:
            remove(folder)


if __name__ == "__main__":
    run(main)
